use super::check;
use crate::import::known::KNOWN;
use crate::model::client::libraries;
use crate::plan::files::built_in;

#[test]
fn errors_give_the_symptom_and_the_scenario() {
    let refused =
        |api, version| format!("scenario=group-join symptom/refused/api={api} symptom/refused/version={version}");
    check(
        &["scenario", "symptom", "time-scale"],
        &[
            (
                "InvalidRequestException: Error getting request for apiKey: 10 and apiVersion: 1",
                &refused("FindCoordinator", 1),
            ),
            (
                "[error]: #0 Failed to get coordinator info from b:9092: Connection error EOFError: EOFError\n\
                 InvalidRequestException: Error getting request for apiKey: 10 and apiVersion: 1",
                &refused("FindCoordinator", 1).replacen(' ', " symptom/client-log=Connection error EOFError ", 1),
            ),
            ("Error getting request for apiKey: FETCH, apiVersion: 12, connectionId: x", &refused("Fetch", 12)),
            (
                "o.a.UnsupportedVersionException: Received request for api with key 11 (JoinGroup) and unsupported version 1",
                &refused("JoinGroup", 1),
            ),
            (
                "org.apache.kafka.common.KafkaException: failed\nCaused by: org.apache.kafka.common.errors.RecordTooLargeException: big",
                "scenario=large-message symptom/error=RecordTooLargeException",
            ),
            (
                "[2024-01-01 00:00:00,1] ERROR Error processing append (kafka.server.ReplicaManager)\n\
                 java.lang.IllegalArgumentException: Magic v1 does not support record headers",
                "scenario=headers symptom/broker-log=Magic v1 does not support record headers",
            ),
            (
                "%4|1.1|MAXPOLL|a#consumer-1| [thrd:main]: Application maximum poll interval (300000ms) exceeded",
                "scenario=slow-consumer symptom/client-log=Application maximum poll interval",
            ),
            (
                "session.timeout.ms=30000\nmax.poll.interval.ms=60000\nthen CommitFailedException",
                "time-scale=5 scenario/use=slow-consumer scenario/with/stall=81s symptom/error=CommitFailedException",
            ),
            (
                "acks=1\na\nb\n12:00:00 ERROR java.util.concurrent.TimeoutException: the database",
                "scenario=produce-consume",
            ),
            ("acks=1\nIt rebalances. Twelve partitions.", "scenario/use=rebalance scenario/with/partitions=12"),
        ],
    );
}

#[test]
fn each_error_names_what_is_built_in() {
    let scenarios = built_in::words().unwrap();
    for error in &KNOWN.errors {
        assert!(error.scenario.as_deref().is_none_or(|name| scenarios.contains(&name)), "{}", error.text);
        assert!(error.library.as_deref().is_none_or(|name| libraries::find(name).is_some()), "{}", error.text);
    }
}
