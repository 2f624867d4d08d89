//! The Python drivers: real incompatibilities of their libraries, each with a pass beside it, and projects by path.

use std::fs;

use kmatrix::client::install;
use kmatrix::machine::Machine;
use kmatrix::model::client::{ClientRequest, ClientSource};
use kmatrix::model::report::Verdict::{Degraded, Fail, Pass, Unsupported};

use crate::support::{kmatrix, run};

#[test]
#[ignore = "needs a broker and pip's index"]
fn on_kafka_0_10() {
    let run = run("
        brokers: [0.10.2.2]
        clients:
          - { library: confluent-kafka, versions: [2.5.3, 2.6.0, 2.6.1], scenarios: [commit] }
          - { library: confluent-kafka, version: 2.16.2, name: new, scenarios: [headers, compression] }
          - { library: aiokafka, versions: [0.8.0, 0.15.0] }
          - { library: aiokafka, versions: [0.12.0, 0.13.0], scenarios: [produce-consume] }
        scenarios: [commit]
    ");
    run.assert("confluent-kafka@2.5.3", Pass);
    run.assert_says("confluent-kafka@2.6.0", Fail, &["Fetch v12", "v0 to v3"]);
    run.assert("confluent-kafka@2.6.1", Pass);
    run.assert_says("new headers", Degraded, &["without their headers", "Kafka 0.11"]);
    run.assert_says("new compression", Degraded, &["zstd", "uncompressed", "Kafka 2.1"]);
    run.assert("aiokafka@0.8.0", Pass);
    run.assert("aiokafka@0.15.0", Pass);
    run.assert("aiokafka@0.12.0", Pass);
    let broken = run.assert("aiokafka@0.13.0", Fail);
    assert!(!broken.summary.contains("Headers"), "{}", broken.summary);
}

#[test]
#[ignore = "needs a broker and pip's index"]
fn a_setting_that_a_release_does_not_take_is_listed_and_a_refused_value_fails() {
    let run = run("
        brokers: [2.8.2]
        configs:
          buffer: { producer: { buffer.memory: 67108864 } }
          codec: { native: { kafka-python: { compression_type: brotli }, confluent-kafka: { compression.level: x } } }
        clients:
          - { library: kafka-python, versions: [2.0.2, 2.3.3, 3.0.13] }
          - { library: confluent-kafka, version: 2.16.2, configs: [codec] }
        scenarios: [headers]
    ");
    let producer = |version| &run.assert(&format!("kafka-python@{version} buffer"), Pass).detail.settings["producer"];
    assert_eq!(producer("2.0.2").applied, ["buffer.memory"]);
    for (version, accepted) in [("2.3.3", true), ("3.0.13", false)] {
        let settings = producer(version);
        assert_eq!(settings.not_applied, ["buffer.memory=67108864"]);
        assert!(settings.reasons["buffer.memory=67108864"].contains("buffer_memory"));
        assert_eq!(settings.ignored.len(), usize::from(accepted));
    }
    run.assert_says("kafka-python@3.0.13 codec", Fail, &["brotli"]);
    run.assert_says("confluent-kafka codec", Fail, &["compression.level"]);
}

#[test]
#[ignore = "needs a broker and pip's index"]
fn on_kafka_2_8() {
    let run = run("
        brokers: [2.8.2]
        configs:
          default: {}
          murmur2: { producer: { partitioner: murmur2_random } }
          as-0.9: { native: { confluent-kafka: { api.version.request: false, broker.version.fallback: 0.9.0 } } }
          as-0.10: { native: { confluent-kafka: { api.version.request: false, broker.version.fallback: 0.10.0.0 } } }
        clients:
          - { library: kafka-python, versions: [2.0.2, 3.0.13], configs: [default], scenarios: [topic-compression] }
          - { library: kafka-python, versions: [2.0.2, 2.1.3], name: markers, configs: [default],
              scenarios: [transaction-markers] }
          - { library: confluent-kafka, versions: [2.4.0, 2.5.0, 2.15.0, 2.15.1], configs: [default],
              scenarios: [old-message-format] }
          - { library: confluent-kafka, version: 2.16.2, name: keys, configs: [default, murmur2],
              scenarios: [java-partitioning] }
          - { library: confluent-kafka, version: 2.16.2, name: pinned, configs: [as-0.9, as-0.10],
              scenarios: [timestamps] }
          - { library: confluent-kafka, version: 2.16.2, name: new, configs: [default] }
        scenarios: [headers, compression, idempotence]
    ");
    for (cell, verdict) in [
        ("kafka-python@2.0.2", Fail),
        ("kafka-python@3.0.13", Pass),
        ("markers@2.0.2", Fail),
        ("markers@2.1.3", Pass),
        ("confluent-kafka@2.4.0", Pass),
        ("confluent-kafka@2.5.0", Fail),
        ("confluent-kafka@2.15.0", Fail),
        ("confluent-kafka@2.15.1", Pass),
        ("keys default", Fail),
        ("keys murmur2", Pass),
        ("pinned as-0.9", Degraded),
        ("pinned as-0.10", Pass),
        ("new headers", Pass),
        ("new compression", Pass),
        ("new idempotence", Pass),
    ] {
        run.assert(cell, verdict);
    }
    run.assert_says("kafka-python@2.0.2", Fail, &["zstd", "Fetch v10"]);
    run.assert_says("markers@2.0.2", Fail, &["transaction marker"]);
    run.assert_says("confluent-kafka@2.15.0", Fail, &["message format of 0.10"]);
    run.assert_says("keys default", Fail, &["TT0124 on partition 9 of 15", "on 10"]);
    run.assert_says("pinned as-0.9", Degraded, &["timestamps", "Produce v1"]);
}

#[test]
#[ignore = "needs brokers and pip's index"]
fn sweep_the_old_message_format_has_no_producer_id_or_header() {
    let run = run("
        brokers:
          - { version: 2.8.2, name: old, properties: { log.message.format.version: 0.10.2 } }
          - { version: 2.8.2, name: newer, properties: { log.message.format.version: 0.11.0 } }
        configs:
          default: {}
          idempotent: { producer: { enable.idempotence: true } }
        clients:
          - { library: confluent-kafka, version: 2.16.2 }
        scenarios: [produce-consume, headers]
    ");
    run.assert_says("old idempotent produce-consume", Fail, &["idempotent", "message format of 0.10"]);
    run.assert("old default produce-consume", Pass);
    run.assert("newer idempotent produce-consume", Pass);
    run.assert_says("old default headers", Unsupported, &["headers", "message format of 0.10"]);
    run.assert("newer default headers", Pass);
}

#[test]
#[ignore = "needs brokers and pip's index"]
fn sweep_the_first_broker_that_cures_each() {
    for (library, version, scenario, (before, verdict), cured) in [
        ("confluent-kafka", "2.6.0", "commit", ("2.6.3", Fail), "2.7.2"),
        ("confluent-kafka", "2.16.2", "headers", ("0.10.2.2", Degraded), "1.0.2"),
        ("confluent-kafka", "2.16.2", "compression", ("1.0.2", Degraded), "2.2.2"),
        ("confluent-kafka", "2.16.2", "static-membership", ("2.2.2", Degraded), "2.3.1"),
        ("kafka-python", "2.0.2", "topic-compression", ("3.9.1", Fail), "4.0.0"),
    ] {
        let run = run(&format!(
            "brokers: [{before}, {cured}]\nclients: [{{ library: {library}, version: {version} }}]\nscenarios: [{scenario}]"
        ));
        run.assert(before, verdict);
        run.assert(cured, Pass);
    }
}

#[test]
#[ignore = "needs a broker and pip's index"]
fn sweep_the_drivers_keep_every_rule() {
    for library in ["confluent-kafka", "kafka-python", "aiokafka"] {
        let checked = kmatrix().args(["check-driver", library]).output().unwrap();
        assert!(checked.status.success(), "{library}: {checked:?}");
    }
}

#[tokio::test]
#[ignore = "needs pip's index"]
async fn a_project_by_path_is_built_again_when_it_changes() {
    let machine = Machine::new(env!("CARGO_BIN_EXE_kmatrix").into(), false).unwrap();
    let project = tempfile::tempdir().unwrap();
    fs::write(project.path().join("pyproject.toml"), "[project]\nname = 'confluent-kafka'\nversion = '9'\n").unwrap();
    let request = ClientRequest {
        library: "confluent-kafka".into(),
        source: ClientSource::Path(project.path().into()),
        ..ClientRequest::default()
    };
    for edit in ["first", "second"] {
        fs::write(project.path().join("confluent_kafka.py"), format!("raise SystemExit('the {edit} edit')")).unwrap();
        let installed = install::install(&machine, &request).await.unwrap();
        assert_eq!(installed.packages["confluent-kafka"], "9");
        let said = installed.launch.output(&machine).await.unwrap_err().to_string();
        assert!(said.contains(&format!("the {edit} edit")), "{said}");
    }
    assert_eq!(fs::read_dir(project.path()).unwrap().count(), 2, "the build left files in the project");
}
