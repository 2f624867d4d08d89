//! A sentence says what the evidence shows, all of it, and whom it is about.

use super::*;
use crate::judge::verdict::diagnosis::{Explained, explain};
use crate::judge::verdict::{Participant, Symptom, Upgrade};

fn explained(evidence: &Evidence) -> Explained {
    explain(evidence, &Symptom::Stopped(evidence.stop.as_ref().unwrap()))
}

#[track_caller]
fn assert_says(evidence: &Evidence, cause: &str, phrases: &[&str]) -> Explained {
    let explained = explained(evidence);
    assert_eq!(explained.diagnosis.cause, cause, "{}", explained.summary);
    assert!(phrases.iter().all(|phrase| explained.summary.contains(phrase)), "{}", explained.summary);
    explained
}

fn answered(key: i16, version: i16) -> Exchange {
    sent(key, version, ExchangeOutcome::Answered, &[])
}

/// On a broker that accepts everything, with the requests spread over the whole step.
fn hung_after(exchanges: Vec<Exchange>) -> Evidence {
    let gap = 20_000.0 / exchanges.len().max(1) as f64;
    let mut evidence = hung(exchanges);
    evidence.trace.exchanges.iter_mut().for_each(|exchange| exchange.at_ms *= gap);
    evidence.trace.apis = evidence.trace.exchanges.iter().map(|exchange| total(exchange, 1)).collect();
    evidence.api_versions = (0..100).map(|key| (key, (0, 12))).collect();
    evidence
}

fn failed(mut evidence: Evidence, message: &str) -> Evidence {
    let error = ClientError { message: message.into(), ..ClientError::default() };
    evidence.stop.as_mut().unwrap().cause = Cause::ClientError { doing: "Sending".into(), error };
    evidence
}

fn log(source: &str, own: bool, at_ms: f64, text: &str) -> Vec<LogLine> {
    text.lines().map(|text| LogLine { at_ms, source: source.into(), own, text: text.into() }).collect()
}

#[test]
fn an_error_in_the_clients_log_is_quoted() {
    let mut evidence = hung_after(vec![]);
    assert_says(&evidence, "unexplained", &["the evidence shows no cause"]);
    let lines = "warn retrying\nerror Uncaught error in the sender: IndexError('out of range')\nerror gave up";
    evidence.client_log = log("first", true, 50.0, lines);
    assert!(!assert_says(&evidence, "logged-error", &["IndexError('out of range')"]).definite);
    let trace =
        "Exception in thread io:\nTraceback (most recent call last):\n  File \"io.py\", line 3, in run\nKeyError: 7";
    evidence.client_log = log("process", true, 50.0, trace);
    assert_says(&evidence, "logged-error", &["Exception in thread io: KeyError: 7"]);
    evidence.client_log = log("first", true, 50.0, "error no route to the coordinator");
    assert_says(&evidence, "logged-error", &["no route to the coordinator"]);
}

#[test]
fn an_error_that_may_not_be_the_cause_is_shown_as_such() {
    let mut evidence = hung_after(vec![]);
    evidence.last_step_ms.0 = 1000.0;
    evidence.client_log = log("first", true, 50.0, "error connection refused");
    assert_says(&evidence, "unexplained", &["in an earlier step, the client logged \"connection refused\""]);
    evidence.client_log = log("process", false, 2000.0, "error connection refused");
    assert_says(&evidence, "unexplained", &["connection refused", "perhaps for another cell"]);
    evidence.client_log.clear();
    evidence.broker_log = line("ERROR on orders-0\njava.io.IOException: bad segment", true);
    assert_says(&evidence, "unexplained", &["the broker logged \"IOException: bad segment\""]);
}

#[test]
fn any_request_that_loops_is_the_cause() {
    let looping = |exchange: Exchange, times| hung_after([vec![answered(FETCH, 12)], vec![exchange; times]].concat());
    let epochs = looping(answered(OFFSET_FOR_LEADER_EPOCH, 4), 199);
    let phrases = ["OffsetForLeaderEpoch v4 again and again, about 10 times a second", "without an error"];
    assert!(assert_says(&epochs, "request-loop", &phrases).definite);
    assert!(!assert_says(&looping(answered(JOIN_GROUP, 5), 30), "request-loop", &["JoinGroup v5"]).definite);
    assert_says(&looping(answered(METADATA, 9), 30), "request-loop", &["Metadata v9"]);
    let abandoned = looping(sent(OFFSET_COMMIT, 8, ExchangeOutcome::ClosedByClient, &[]), 4);
    assert!(!assert_says(&abandoned, "request-loop", &["OffsetCommit v8", "gets no reply"]).definite);
    let unread = looping(Exchange { unread: true, ..answered(35, 1) }, 30);
    assert!(!assert_says(&unread, "request-loop", &["DescribeLogDirs"]).summary.contains("without an error"));
}

#[test]
fn what_a_sound_client_repeats_is_no_loop() {
    for key in [HEARTBEAT, FETCH, OFFSET_COMMIT] {
        assert_says(&hung_after(vec![answered(key, 3); 100]), "unexplained", &[]);
    }
    let ended = [vec![answered(OFFSET_FETCH, 3); 20], vec![answered(FETCH, 3); 80]].concat();
    assert_says(&hung_after(ended), "unexplained", &[]);
    let mut reading = hung_after(vec![answered(OFFSET_FETCH, 3); 100]);
    fixture::deliver(&mut reading.history, 0, [0]);
    reading.history.deliveries[0].at_ms = 19_500.0;
    assert_says(&reading, "unexplained", &[]);
}

/// `km1-old` is the cell's own client and `km1-new` its peer. Both are in question.
fn with_a_peer(exchanges: Vec<Exchange>) -> Evidence {
    let mut evidence = Evidence { has_roles: true, ..hung_after(exchanges) };
    for (name, client, role) in [("old", "own 1.0", None), ("new", "other 2.0", Some("peer".to_owned()))] {
        let (name, client_id, client) = (name.to_owned(), format!("km1-{name}"), client.to_owned());
        evidence.participants.push(Participant { name, client_id, client, role, ..Participant::default() });
    }
    evidence.stop.as_mut().unwrap().clients = vec!["km1-old".into(), "km1-new".into()];
    evidence
}

fn from(client_id: &str, exchange: Exchange) -> Exchange {
    Exchange { client_id: client_id.into(), ..exchange }
}

#[test]
fn a_leader_that_cannot_parse_a_subscription_is_named_with_the_newcomer() {
    let join = |client, facts| from(client, Exchange { facts, ..answered(JOIN_GROUP, 1) });
    let mut evidence = with_a_peer(vec![
        join("km1-new", Facts { short_subscription: Some(1), ..Facts::default() }),
        join("km1-old", Facts { subscriptions: Some(2), ..Facts::default() }),
    ]);
    assert_says(&evidence, "unexplained", &["Here old is own 1.0, and new is other 2.0 (as peer)."]);
    evidence.client_log = log("old", true, 10_020.0, "error read buffer underflow at 21/21");
    let phrases = ["leader, own 1.0, cannot parse the subscription of the newcomer, other 2.0 (as peer),", "version 1"];
    assert_says(&evidence, "unreadable-subscription", &phrases);
    evidence.client_log[0].source = "new".into();
    assert_says(&evidence, "logged-error", &["other 2.0 (as peer): After 20 s"]);
}

#[test]
fn a_peers_failure_is_not_put_down_to_the_cells_own_client() {
    let refused = |client| with_a_peer(vec![from(client, sent(FETCH, 13, ExchangeOutcome::ClosedByBroker, &[]))]);
    let Explained { summary, diagnosis, .. } = explained(&refused("km1-new"));
    assert!(summary.starts_with("other 2.0 (as peer) sent Fetch v13") && !summary.contains("own 1.0"), "{summary}");
    assert!(diagnosis.title.contains("other 2.0") && diagnosis.remedy.contains("other 2.0"));
    assert!(explained(&refused("km1-old")).summary.starts_with("own 1.0 sent Fetch v13"));

    let mut evidence = failed(with_a_peer(vec![]), "bad option");
    evidence.stop.as_mut().unwrap().clients = vec!["km1-new".into()];
    evidence.client_log = log("old", true, 5.0, "error of the other member");
    let Explained { summary, diagnosis, .. } = explained(&evidence);
    assert!(summary.starts_with("other 2.0 (as peer): Sending failed"), "{summary}");
    assert!(!format!("{summary}{diagnosis:?}").contains("other member"));
    // A hang is not called causeless over that line.
    evidence.stop = hung([]).stop.map(|stop| Stop { clients: vec!["km1-new".into()], ..stop });
    assert_says(&evidence, "unexplained", &["; old logged \"of the other member\""]);
}

#[test]
fn a_client_that_gives_up_on_the_handshake_is_known_by_its_log_and_the_wire() {
    let mut evidence = Evidence { security: "sasl-plain".parse().ok(), ..failed(hung([]), "out of brokers") };
    evidence.client_log = log("process", false, 5.0, "warn error during the SASL handshake");
    assert_says(&evidence, "no-version-in-common", &["gives up on the SASL handshake", "without the SaslAuthenticate"]);
    evidence.api_versions.insert(SASL_AUTHENTICATE, (0, 2));
    assert_says(&evidence, "login-abandoned", &["gives up on the SASL handshake"]);
    // It logged in, so the line is another cell's.
    evidence.trace.exchanges.push(answered(SASL_AUTHENTICATE, 1));
    assert_says(&evidence, "unexplained", &[]);
}

#[test]
fn a_refused_api_versions_is_told_only_if_the_client_did_not_ask_again() {
    let (refused, too_new) = (
        sent(API_VERSIONS, 4, ExchangeOutcome::Answered, &[35]),
        sent(METADATA, 13, ExchangeOutcome::ClosedByBroker, &[]),
    );
    let once = hung_after(vec![refused.clone(), too_new.clone()]);
    assert_says(
        &once,
        "api-version-refused",
        &["Metadata v13", "refused its ApiVersions v4, and it did not ask again"],
    );
    let twice = hung_after(vec![refused.clone(), answered(API_VERSIONS, 3), too_new]);
    assert!(!explained(&twice).summary.contains("ApiVersions"));
    assert_says(&hung_after(vec![answered(METADATA, 9), refused]), "unexplained", &[]);
}

#[test]
fn an_admin_refusal_is_a_cause_unless_the_client_did_without() {
    let create = |code| sent(CREATE_TOPICS, 3, ExchangeOutcome::Answered, &[code]);
    let evidence = failed(hung_after(vec![create(38)]), "InvalidReplicationFactorError");
    let explained = assert_says(&evidence, "error-reply", &["CreateTopics v3", "INVALID_REPLICATION_FACTOR"]);
    assert!(explained.diagnosis.remedy.contains("`nodes`"));
    assert_says(&hung_after(vec![create(38), answered(PRODUCE, 9)]), "unexplained", &[]);
    assert_says(&hung_after(vec![create(36)]), "unexplained", &[]);
    assert_says(&hung_after(vec![create(29)]), "error-reply", &["TOPIC_AUTHORIZATION_FAILED"]);
}

#[test]
fn no_refusal_is_claimed_only_where_every_reply_was_read() {
    let says_none = |exchange| explained(&failed(hung_after(vec![exchange]), "no")).summary.contains("no refusal");
    assert!(says_none(answered(METADATA, 9)));
    assert!(!says_none(Exchange { unread: true, ..answered(35, 1) }));
}

fn crashed(lines: &str) -> Evidence {
    let mut evidence = hung([]);
    evidence.stop = Some(Cause::Crash("the client's process ended (exit status: 2)".into()).into());
    evidence.client_log = log("process", true, 5.0, lines);
    evidence
}

#[test]
fn a_crash_names_the_librarys_frame_and_the_release_that_it_assumed() {
    let mut evidence = crashed(
        "panic: nil pointer dereference\ngoroutine 7 [running]:\nruntime.panicmem()\n\t/go/src/runtime/panic.go:2 +0x1\n\
         example.org/kafka.(*Set).encode(0x0, {0x1})\n\t/mod/example.org/kafka@v1.0.0/set.go:39 +0x26\n\
         example.org/kafka.send()\n\t/mod/example.org/kafka@v1.0.0/send.go:7 +0x2",
    );
    evidence.client_log.extend(log("first", true, 1.0, "info Version in use: 2.8.0"));
    evidence.release = "0.10.2.2".parse().ok();
    let phrases =
        ["nil pointer", "in kafka.(*Set).encode (set.go:39)", "`Version` is 2.8.0, and this broker is 0.10.2.2"];
    assert!(assert_says(&evidence, "client-crash", &phrases).diagnosis.remedy.starts_with("Set `Version` to 0.10.2.2"));
    evidence.release = "3.9.1".parse().ok();
    assert!(!explained(&evidence).diagnosis.remedy.contains("`Version`"));
}

#[test]
fn the_innermost_frame_is_found_in_each_languages_trace() {
    for (trace, frame) in [
        (
            "Exception in thread \"a\" java.lang.Error: x\n\tat java.base/java.util.List.of(List.java:1)\n\tat org.k.Net.poll(Net.java:8)",
            "org.k.Net.poll (Net.java:8)",
        ),
        (
            "Traceback (most recent call last):\n  File \"/k/a.py\", line 1, in run\n  File \"/k/b.py\", line 2, in read\n    x()\nKeyError: 7",
            "read (b.py:2)",
        ),
        (
            "TypeError: x\n    at Array.map (<anonymous>)\n    at Decoder.read (/m/k/decoder.js:4:2)",
            "Decoder.read (decoder.js:4)",
        ),
        ("/gems/k/batch.rb:5:in `decode': undefined method (NoMethodError)", "decode (batch.rb:5)"),
        ("thread 'a' panicked at /registry/k/src/queue.rs:6:9:\nindex out of bounds", "queue.rs:6"),
    ] {
        assert_says(&crashed(trace), "client-crash", &[&format!(", in {frame}.")]);
    }
}

#[test]
fn an_application_that_writes_nothing_is_not_said_to_misread() {
    let batch = Some(BatchFacts { magic: 2, ..BatchFacts::default() });
    let facts = Facts { batch, topic: Some("its-own-state".into()), ..Facts::default() };
    let mut evidence = hung_after(vec![from("worker", Exchange { facts, ..answered(FETCH, 12) })]);
    evidence.application = true;
    evidence.history.members.clear();
    evidence.history.logs.clear();
    let (name, client_id) = ("producer".to_owned(), "km1-producer".to_owned());
    evidence.stop.as_mut().unwrap().clients = vec![client_id.clone()];
    evidence.participants.push(Participant { name, client_id, ..Participant::default() });
    assert_says(&evidence, "never-sent", &["5 lines that never reached Kafka", "no write"]);
    // The same once `no-loss` has found them missing.
    (evidence.logs_read, evidence.script.checks) = (true, vec![crate::model::scenario::Check::NoLoss]);
    assert!(summary(&evidence).contains("never reached Kafka"));
    evidence.trace.exchanges.push(from("worker", sent(CREATE_TOPICS, 3, ExchangeOutcome::Answered, &[38])));
    assert_says(&evidence, "error-reply", &["never reached Kafka", "INVALID_REPLICATION_FACTOR"]);
}

#[test]
fn a_request_is_held_against_what_its_node_accepted_at_the_time() {
    let on_upgraded = |exchange: Exchange, node, api_versions| {
        let mut evidence = hung([Exchange { node, ..exchange }]);
        evidence.upgrades.push(Upgrade { node: 1, at_ms: 0.0, api_versions });
        evidence
    };
    let newer = || Some([(FETCH, (4, 17))].into());
    let moved = sent(FETCH, 12, ExchangeOutcome::Answered, &[6]);
    assert_says(&on_upgraded(moved.clone(), 1, newer()), "unexplained", &[]);
    assert_says(&on_upgraded(moved.clone(), 1, None), "unexplained", &[]);
    assert_says(&on_upgraded(moved, 2, newer()), "api-version-refused", &["accepts v0 to v3"]);
    let dropped = on_upgraded(sent(FETCH, 3, ExchangeOutcome::ClosedByBroker, &[]), 1, newer());
    assert_says(&dropped, "api-version-refused", &["the upgraded node has dropped it, accepts v4 to v17"]);
}

#[test]
fn what_a_starved_machine_can_cause_is_never_definite() {
    let slow_join = Exchange {
        latency_ms: Some(4000.0),
        facts: Facts { rebalance_timeout_ms: Some(60_000), ..Facts::default() },
        ..sent(JOIN_GROUP, 2, ExchangeOutcome::ClosedByClient, &[])
    };
    let mut old_broker = failed(hung([]), "timed out");
    old_broker.stop.as_mut().unwrap().uses.push(Feature::Zstd);
    old_broker.broker_lacks.insert(Feature::Zstd);
    let tls = Evidence { security: "tls".parse().ok(), ..failed(hung([]), "handshake timed out") };
    for (evidence, cause) in [
        (hung_after(vec![sent(METADATA, 9, ExchangeOutcome::Answered, &[3])]), "error-reply"),
        (hung_after(vec![sent(END_TXN, 3, ExchangeOutcome::Answered, &[47])]), "error-reply"),
        (hung_after(vec![sent(METADATA, 9, ExchangeOutcome::ClosedByBroker, &[])]), "connection-closed"),
        (hung_after(vec![slow_join]), "join-outlasts-timeout"),
        (old_broker, "feature-needs-newer-broker"),
        (tls, "tls-handshake"),
    ] {
        let explained = assert_says(&evidence, cause, &[]);
        assert!(!explained.definite && !explained.summary.contains("gone silent"), "{}", explained.summary);
    }
}
