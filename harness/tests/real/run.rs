//! The main job, with the built-in client.

use kmatrix::report::model::Verdict;

use crate::support::{run, run_with};

#[test]
#[ignore = "needs real brokers"]
fn a_real_incompatibility_exits_1_and_says_so() {
    let run = run("
brokers: [0.10, 2.8]
clients: [{ library: rdkafka }]
configs: { idempotent: { producer: { enable.idempotence: true } } }
scenarios: [produce-consume, idempotence]");
    assert_eq!(run.exit, Some(1), "{}", run.output);
    run.assert_says("0.10.2.2 produce-consume", Verdict::Fail, &["dempoten"]);
    run.assert("0.10.2.2 idempotence", Verdict::Unsupported);
    run.assert("2.8.2 produce-consume", Verdict::Pass);
    for file in ["index.html", "junit.xml", "summary.md"] {
        assert!(run.dir.path().join("out").join(file).exists(), "{file}");
    }
}

#[test]
#[ignore = "needs real brokers"]
fn a_broker_that_cannot_start_costs_only_its_own_cells() {
    let matrix = "
brokers: [{ version: 2.8, name: broken, properties: { num.io.threads: plenty } }, 2.8]
clients: [{ library: rdkafka }]
scenarios: [commit]";
    let run = run_with(matrix, &[], &["--repeat", "2"]);
    assert_eq!(run.exit, Some(3), "{}", run.output);
    run.assert_says("broken", Verdict::Error, &["num.io.threads"]);
    let repeats = run.assert("2.8.2", Verdict::Pass).repeats.unwrap();
    assert_eq!((repeats.runs, repeats.failed), (2, 0));
}
