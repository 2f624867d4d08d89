//! Whole programs as the client, with the config files of the examples in `matrices/`.

use kmatrix::report::model::Verdict;

use crate::support::{Run, run_with};

/// An example's clients and configs, on these brokers and scenarios.
fn example(name: &str, brokers: &str, scenarios: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/matrices");
    let text = std::fs::read_to_string(format!("{folder}/{name}.yaml")).unwrap();
    text.replace(&format!("config: {name}/"), &format!("config: {folder}/{name}/"))
        .replace("brokers: [2.8, latest]", &format!("brokers: [{brokers}]"))
        .replace("scenarios: [applications]", &format!("scenarios: [{scenarios}]"))
}

#[track_caller]
fn assert_all_pass(run: &Run, cells: usize) {
    let passed = run.report.cells.iter().filter(|cell| cell.verdict == Verdict::Pass).count();
    assert_eq!((passed, run.exit), (cells, Some(0)), "{}", run.output);
}

#[test]
#[ignore = "needs real brokers and kcat"]
fn kcat_carries_records_both_ways_and_is_traced() {
    let run = run_with(&example("kcat", "2.8", "app-out, app-restart, headers"), &[], &[]);
    let out = run.assert("app-out", Verdict::Pass);
    assert!(out.detail.wire.apis.iter().any(|used| used.api == "Produce" && used.client_id == "rdkafka"));
    run.assert("app-restart", Verdict::Pass);
    run.assert_says("headers", Verdict::Unsupported, &["An application cannot"]);
}

#[test]
#[ignore = "needs real brokers and Maven"]
fn connect_runs_the_file_source_and_sink() {
    let matrix = example("connect", "2.8", "app-out, app-in") + "exclude: [{ client: distributed }]";
    assert_all_pass(&run_with(&matrix, &[], &[]), 2);
}

#[test]
#[ignore = "needs real brokers, and checkouts of Fluentd, its plugin and both libraries in KMATRIX_CHECKOUTS"]
fn checkout_fluentd_writes_through_both_outputs_and_reads() {
    let checkouts = std::env::var("KMATRIX_CHECKOUTS").expect("KMATRIX_CHECKOUTS");
    let mut matrix = example("fluentd", "2.8", "app-out, app-in, app-out-outage");
    for (gem, folder, version) in [
        ("fluentd", "fluentd", "1.15.3"),
        ("fluent-plugin-kafka", "fluent-plugin-kafka", "0.19.7"),
        ("ruby-kafka", "ruby-kafka", "1.5.0"),
        ("rdkafka", "rdkafka-ruby", "0.14.0"),
    ] {
        matrix = matrix.replace(&format!("{gem}: {version}"), &format!("{gem}: {checkouts}/{folder}-{version}"));
    }
    assert_all_pass(&run_with(&matrix, &[], &[]), 5);
}
