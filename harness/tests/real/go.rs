//! sarama, franz-go and kafka-go.

use kmatrix::model::report::Verdict;

use crate::support::run;

#[test]
#[ignore = "needs real brokers, Go and its module proxy"]
fn kafka_go_0_4_47_cannot_join_on_4_0_0_only() {
    let run = run("
brokers: [4.0.0, 4.0.1]
clients: [{ library: kafka-go, versions: [0.4.47, 0.4.48] }]
scenarios: [commit]
exclude: [{ broker: 4.0.1, client: kafka-go@0.4.48 }]");
    run.assert("4.0.0 kafka-go@0.4.47", Verdict::Fail);
    run.assert("4.0.0 kafka-go@0.4.48", Verdict::Pass);
    run.assert("4.0.1 kafka-go@0.4.47", Verdict::Pass);
}

#[test]
#[ignore = "needs real brokers, Go and its module proxy"]
fn sarama_and_franz_go_share_a_group_only_with_an_assignor_in_common() {
    let run = run("
brokers: [2.8]
clients: [{ library: sarama, version: 1.41.2 }, { library: franz-go, version: 1.22.4 }]
configs:
  default: {}
  range: { consumer: { partition.assignment.strategy: range } }
scenarios: [interop-group]");
    for newcomer in ["sarama", "franz-go"] {
        run.assert(&format!("{newcomer} default"), Verdict::Fail);
        run.assert(&format!("{newcomer} range"), Verdict::Pass);
    }
}

#[test]
#[ignore = "needs a real broker, Go and its module proxy"]
fn settings_that_the_go_libraries_do_not_take() {
    let run = run("
brokers: [2.8]
configs:
  in-flight: { producer: { max.in.flight.requests.per.connection: 3 } }
  no-version: { native: { sarama: { Version: newest } } }
  async: { producer: { acks: all }, native: { kafka-go: { Async: true } } }
clients:
  - { library: franz-go, version: 1.22.4, configs: [in-flight] }
  - { library: sarama, version: 1.41.2, configs: [no-version] }
  - { library: kafka-go, version: 0.4.48, configs: [async] }
scenarios: [timestamps]");
    let producer = &run.assert("franz-go", Verdict::Pass).detail.settings["producer"];
    assert_eq!(producer.not_applied, ["max.in.flight.requests.per.connection=3"]);
    run.assert_says("sarama", Verdict::Fail, &["newest"]);
    let settings = &run.assert("kafka-go", Verdict::Pass).detail.settings;
    assert!(settings.values().any(|it| it.ignored == ["Async=true"]), "{settings:?}");
}
