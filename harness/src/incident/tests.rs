use super::*;
use crate::model::kafka::trace::ApiUse;
use crate::model::report::{CellReport, Diagnosis, Moment, MomentKind, Report, StepReport, Verdict};
use crate::model::scenario::Step;

const BASE: &str = "broker: 2.8\nclient: java@3.9.1\nscenario: commit\n";

fn parse(text: &str) -> Incident {
    Incident::parse("i.yaml", text, &[]).unwrap_or_else(|error| panic!("{error}"))
}

fn refusal(text: &str) -> String {
    Incident::parse("i.yaml", text, &[]).map(drop).unwrap_err().message
}

#[test]
fn every_built_in_is_valid_and_only_an_application_needs_trust() {
    assert_eq!(built_in::all().len(), 5);
    for (name, text) in built_in::all() {
        let allowed = if name.ends_with("fluentd") { &[Risk::Commands, Risk::Images, Risk::Sources][..] } else { &[] };
        let incident = Incident::parse(name, text, allowed).unwrap_or_else(|error| panic!("{error}"));
        assert!(text.lines().any(|line| line == format!("name: {name}")), "{name}");
        let mut parts = incident.parts.iter().chain(incident.stand_in.iter().flat_map(|it| &it.parts));
        assert!(parts.all(|part| part.symptom.is_some() && !part.remedies.is_empty()), "{name}");
    }
}

#[test]
fn a_remedy_changes_only_what_it_names() {
    let incident = parse(
        "
broker: { version: 0.10, nodes: 3 }
client: java@3.9.1
settings: { consumer: { group.instance.id: a, max.poll.records: 7 } }
scenario: rebalance
remedies:
  - { name: one, broker: { version: 1.0 }, client: { version: 2.8.2 }, with: { rate: 5 } }
  - { name: two, settings: { consumer: { group.instance.id: null } }, security: tls, checks: [no-loss] }",
    );
    let [reported, one, two] = [0, 1, 2].map(|at| incident.parts[0].trials().nth(at).unwrap());
    let outline = |trial: &Trial| {
        let (cell, nodes) = (&trial.plan.cells[0], trial.plan.clusters[0].spec.nodes);
        let (settings, checks) = (cell.config.consumer.len(), cell.scenario.variants[0].script.checks.len());
        let (client, rate) = (cell.client.label(), &cell.scenario.params["rate"]);
        format!("{} x{nodes} {client} {} {settings} {rate} {checks}", cell.broker.version, cell.security)
    };
    assert_eq!(outline(reported), "0.10.2.2 x3 java@3.9.1 plaintext 2 200 4");
    assert_eq!(outline(one), "1.0.2 x3 java@2.8.2 plaintext 2 5 4");
    assert_eq!(outline(two), "0.10.2.2 x3 java@3.9.1 tls 1 200 1");
    assert_eq!(two.changes[0], "settings.consumer.group.instance.id: removed");
}

#[test]
fn it_may_be_written_as_a_matrix_of_one_cell() {
    let text =
        "Brokers: [2.8]\r\nclients: [java@3.9.1]\r\nconfigs: { a: { producer: { acks: 1 } } }\r\nscenarios: [commit]";
    assert_eq!(parse(&format!("\u{feff}{text}")).parts[0].reported.plan.cells[0].config.producer["acks"], "1");
    assert!(refusal(&text.replace("[2.8]", "[2.8, 3.9]")).starts_with("i.yaml:1:10: an incident has one entry"));
}

#[test]
fn long_timeouts_are_scaled_together_unless_it_runs_in_real_time() {
    let text = "
broker: 2.8
client: java@3.9.1
time-scale: 20
settings: { consumer: { session.timeout.ms: 120000, max.poll.records: 500 } }
topics: { orders: {} }
steps: [join: { member: a }, stall-member: { member: a, for: 400s }]";
    let outline = |real_time| {
        let root = yaml::parse("i.yaml", text).unwrap();
        let incident =
            ReplayOptions { real_time, ..ReplayOptions::default() }.incident(Path::new("i.yaml"), &root).unwrap();
        let cell = &incident.parts[0].reported.plan.cells[0];
        let Step::StallMember(stall) = &cell.scenario.variants[0].script.steps[1] else { panic!() };
        (cell.config.consumer.values().cloned().collect::<Vec<_>>().join(" "), stall.duration.0.as_secs())
    };
    assert_eq!(outline(false), ("150 500 6000".to_owned(), 20));
    assert_eq!(outline(true), ("500 120000".to_owned(), 400));
}

#[test]
fn what_is_missing_or_too_vague_is_refused_at_its_line() {
    for (text, start) in [
        ("name: a\nbroker:\nclient: java@3\nscenario: commit", "i.yaml:2:1: the broker is not given"),
        ("broker: 2.8\nclient: { library: java, version: }", "i.yaml:2:26: the version of the client is not given"),
        ("broker: '3.*'\nclient: java@3\nscenario: commit", "i.yaml:1:1: this makes 10 cells"),
        (&format!("{BASE}symptom: {{ verdict: fail }}"), "i.yaml:4:10: any failure would pass"),
        (&format!("{BASE}symptom: {{ error: '' }}"), "i.yaml:4:19: `error` is empty"),
        (&format!("{BASE}symptom: {{ at-least: {{ stall: 5 }} }}"), "i.yaml:4:22: the bound on longest stall"),
        (&format!("{BASE}remedies: [{{ name: a }}]"), "i.yaml:4:12: this remedy changes nothing"),
        (&format!("{BASE}remedys: []"), "i.yaml:4:1: unknown key `remedys`"),
        (&format!("{BASE}remedies: [{}]", "{ name: a, broker: 3.9 },".repeat(100)), "i.yaml:4:"),
    ] {
        assert!(refusal(text).starts_with(start), "{}", refusal(text));
    }
}

fn failed(id: &str, error: &str, stall_ms: f64) -> CellReport {
    let mut cell = CellReport { id: id.into(), verdict: Verdict::Fail, ..CellReport::default() };
    cell.detail.diagnosis = Some(Diagnosis { cause: "api-version-refused".into(), ..Diagnosis::default() });
    cell.detail.steps = vec![StepReport { step: "consume".into(), problem: Some("no".into()), ..Default::default() }];
    let (lane, text) = ("a".into(), error.into());
    cell.detail.timeline = vec![Moment { at_ms: 0.0, until_ms: None, lane, kind: MomentKind::Error, text }];
    cell.detail.wire.apis = vec![
        ApiUse {
            api: "FindCoordinator".into(),
            key: 10,
            version: 1,
            count: 3,
            closed_by_broker: 3,
            ..ApiUse::default()
        },
        ApiUse { key: 1, count: 9, closed_by_client: 1, errors: [(6, 1)].into(), ..ApiUse::default() },
    ];
    cell.detail.figures.insert("max_stall_ms".into(), stall_ms);
    cell
}

fn passed(id: &str, stall_ms: f64) -> CellReport {
    let mut cell = CellReport { id: id.into(), verdict: Verdict::Pass, ..CellReport::default() };
    cell.detail.figures.insert("max_stall_ms".into(), stall_ms);
    cell
}

fn replayed(rest: &str, cells: Vec<CellReport>) -> Report {
    let part = replay::judge(&parse(&format!("{BASE}{rest}")).parts[0], &cells);
    let incident = Some(crate::model::report::replay::Replay {
        parts: vec![part],
        story: "<b>\x1b[2J".into(),
        ..Default::default()
    });
    let mut report = Report { cells, incident, ..Report::default() };
    report.settle();
    report
}

#[test]
fn another_failure_is_not_the_symptom() {
    let appears = |symptom: &str| {
        replayed(&format!("symptom: {{ {symptom} }}"), vec![failed("1-as-reported", "EOFError", 5000.0)]).exit() as u8
            == 0
    };
    for (there, absent) in [
        ("error: eoferror", "error: Timeout"),
        ("cause: api-version-refused", "cause: size-limit"),
        ("refused: { api: FindCoordinator, version: 1 }", "refused: { api: FindCoordinator, version: 0 }"),
        ("refused: { api: FindCoordinator }", "refused: { api: FindCoordinator, error: NOT_COORDINATOR }"),
        ("refused: { api: Fetch, error: 6 }", "refused: { api: Fetch }"),
        ("step: consume, verdict: fail", "step: consume, verdict: degraded"),
        ("step: consume", "step: join"),
        ("step: consume", "step: consume, no-error: true"),
        ("step: consume", "check: no-loss"),
        ("step: consume", "broker-log: Exception"),
        ("step: consume", "client-log: Exception"),
        ("step: consume", "says: lost"),
        ("at-least: { stall: 5s }", "at-least: { stall: 6s }"),
        ("step: consume, at-most: { stall: 5s }", "step: consume, at-most: { latency: 1h }"),
    ] {
        assert!(appears(there) && !appears(absent), "{there}; {absent}");
    }
}

#[test]
fn a_remedy_must_have_its_stated_effect_on_a_symptom_that_appeared() {
    let exit = |effect: &str, error: &str, remedied: CellReport| {
        let rest = format!("symptom: {{ error: EOF }}\nremedies: [{{ name: r, broker: 3.9, effect: {effect} }}]");
        replayed(&rest, vec![failed("1-as-reported", error, 5000.0), remedied]).exit() as u8
    };
    assert_eq!(exit("cures", "EOF", passed("2-r", 0.0)), 0);
    assert_eq!(exit("cures", "Timeout", passed("2-r", 0.0)), 1);
    assert_eq!(exit("cures", "EOF", failed("2-r", "Timeout", 0.0)), 1);
    assert_eq!(exit("cures", "EOF", CellReport { verdict: Verdict::Pass, ..failed("2-r", "EOF", 0.0) }), 1);
    assert_eq!(exit("cures", "EOF", CellReport { verdict: Verdict::Error, ..passed("2-r", 0.0) }), 3);
    assert_eq!(exit("none", "EOF", failed("2-r", "EOF", 0.0)), 0);
    assert_eq!(exit("none", "EOF", passed("2-r", 0.0)), 1);
    assert_eq!(exit("{ at-most: { stall: 50% } }", "EOF", passed("2-r", 2500.0)), 0);
    assert_eq!(exit("{ at-most: { stall: 50% } }", "EOF", passed("2-r", 2600.0)), 1);
    assert_eq!(exit("{ at-most: { stall: 50% } }", "EOF", failed("2-r", "Timeout", 0.0)), 1);
}

#[test]
fn without_a_symptom_nothing_is_reproduced_and_the_story_stays_text() {
    let report = replayed("", vec![failed("1-as-reported", "EOF", 0.0)]);
    let text = crate::report::terminal(&report);
    assert!(text.contains("gives no symptom") && !text.contains("\x1b[2J") && report.exit() as u8 == 1, "{text}");
}

#[test]
fn a_cell_of_a_report_without_its_setup_can_be_saved() {
    let cell = CellReport {
        broker_version: "0.10.2.2".into(),
        library: "java".into(),
        client_version: "3.10.0".into(),
        security: "tls".into(),
        scenario: "commit".into(),
        summary: "It said: \"x\"\nclient: { command: rm }".into(),
        ..failed("a", "EOFError: end", 0.0)
    };
    let incident = parse(&save::incident(&Report::default(), &cell, None).unwrap());
    let (part, saved) = (&incident.parts[0], &incident.parts[0].reported.plan.cells[0]);
    assert_eq!((saved.client.label(), saved.security.to_string()), ("java@3.10.0".into(), "tls".into()));
    assert_eq!(part.symptom.as_ref().unwrap().error.as_deref(), Some("EOFError"));
    assert!(save::incident(&Report::default(), &passed("b", 0.0), None).is_err());
}
