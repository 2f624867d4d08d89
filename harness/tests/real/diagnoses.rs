//! Real failures, and the sentences that they get.

use kmatrix::model::report::Verdict::Fail;

use crate::support::{run, run_with};

const BIG_RECORDS: &str = "
name: big-records
about: A few large records are written.
topics: { bulk: {} }
steps:
  - produce: { records: 6, size: 260KB, batch: 3, within: 10s }
";

const ONE_WRITE: &str = "
name: one-write
about: A few records are written.
topics: { events: {} }
steps:
  - produce: { records: 5, within: 3s }
checks: [no-loss]
";

/// Asks for three replicas with CreateTopics v0, reads the reply and exits.
const WANTS_REPLICAS: &str = r#"
import socket, struct, sys
host, port = sys.argv[1].split(":")
request = struct.pack(">hhih3sih4sihiii", 19, 0, 1, 3, b"app", 1, 4, b"side", 1, 3, 0, 0, 5000)
broker = socket.create_connection((host, int(port)))
broker.sendall(struct.pack(">i", len(request)) + request)
broker.recv(100)
sys.exit("could not start")
"#;

#[test]
#[ignore = "needs a broker and pip's index"]
fn a_hang_is_explained_by_the_log_and_an_application_by_the_wire() {
    let matrix = "
        brokers: [2.8.2]
        clients:
          - { library: kafka-python, version: 3.0.4, scenarios: [./big.yaml] }
          - { name: mute, application: { producer: { run: sh -c 'cat >/dev/null' } } }
          - { name: greedy, application: { producer: { run: 'python3 greedy.py {{ bootstrap }}' } } }
        scenarios: [./one.yaml]
    ";
    let run =
        run_with(matrix, &[("big.yaml", BIG_RECORDS), ("one.yaml", ONE_WRITE), ("greedy.py", WANTS_REPLICAS)], &[]);
    run.assert_says("kafka-python", Fail, &["Uncaught", "IndexError"]);
    run.assert_says("mute", Fail, &["5 lines that never reached Kafka"]);
    run.assert_says("greedy", Fail, &["CreateTopics v0", "INVALID_REPLICATION_FACTOR"]);
}

#[test]
#[ignore = "needs a broker and pip's index"]
fn sweep_a_request_that_loops_is_the_cause() {
    let scenario = "
        name: old-backlog
        about: A member reads records from before the leader's restart, in several polls.
        topics: { orders: {} }
        settings: { consumer: { max.poll.records: 1000 } }
        steps:
          - seed: { records: 2500 }
          - restart-node: { node: 1 }
          - join: { member: reader }
          - consume: { member: reader, until: end, within: 15s }
    ";
    let matrix = "{ brokers: [3.9], clients: [kafka-python@3.0.5], scenarios: [./old.yaml] }";
    let run = run_with(matrix, &[("old.yaml", scenario)], &[]);
    run.assert_says("old-backlog", Fail, &["OffsetForLeaderEpoch v4 again and again"]);
}

#[test]
#[ignore = "needs a broker, pip's index and Go's proxy"]
fn sweep_a_leader_cannot_parse_its_peers_subscription() {
    let scenario = "
        name: side-by-side
        about: A second library joins the group, for another topic.
        roles: [peer]
        topics: { one: {}, other: {} }
        steps:
          - seed: { topic: one, records: 3 }
          - seed: { topic: other, records: 3 }
          - join: { member: first, topics: [one] }
          - consume: { member: first, until: end }
          - join: { member: second, as: peer, topics: [other] }
          - consume: { member: second, until: end, within: 12s }
    ";
    let matrix = "
        brokers: [3.9]
        clients: [confluent-kafka@2.0.2]
        scenarios: [{ use: ./both.yaml, roles: { peer: kafka-go@0.4.35 } }]
    ";
    let phrases = ["leader, confluent-kafka 2.0.2, cannot parse", "newcomer, kafka-go 0.4.35 (as peer)", "version 1"];
    run_with(matrix, &[("both.yaml", scenario)], &[]).assert_says("side-by-side", Fail, &phrases);
}

#[test]
#[ignore = "needs brokers and Go's proxy"]
fn sweep_go_clients_on_brokers_that_they_misjudge() {
    let run = run("
        brokers: [0.10.2.2, 0.11.0.3, 3.8.1]
        configs:
          default: {}
          pinned: { native: { sarama: { Version: 0.11.0.2 } } }
        clients:
          - { library: sarama, name: login, version: 1.42.1, configs: [pinned], security: [sasl-plain] }
          - { library: sarama, name: crash, version: 1.62.0, configs: [default] }
          - { library: franz-go, version: 1.19.0, configs: [default] }
        scenarios: [produce-consume]
        exclude:
          - { client: login, broker: [0.10, 3.8] }
          - { client: crash, broker: [0.11, 3.8] }
          - { client: franz-go, broker: [0.10, 0.11] }
    ");
    run.assert_says("login", Fail, &["gives up on the SASL handshake"]);
    run.assert_says("crash", Fail, &["nil pointer", "sarama.updateMsgSetMetrics", "`Version` is 2."]);
    run.assert_says("franz-go", Fail, &["Metadata v13", "refused its ApiVersions v4, and it did not ask again"]);
}

#[test]
#[ignore = "needs brokers and pip's index"]
fn sweep_an_upgraded_node_is_judged_by_its_own_versions() {
    let scenario = "
        name: upgraded
        about: A member starts once the only node has been upgraded.
        topics: { orders: {} }
        steps:
          - rolling-upgrade: { to: 4.0 }
          - join: { member: reader }
          - seed: { records: 3 }
          - consume: { member: reader, until: end, within: 10s }
    ";
    let matrix = "
        brokers: [3.9]
        configs: { old: { native: { kafka-python: { api_version: 0.10.2 } } } }
        clients: [kafka-python@2.0.2]
        scenarios: [./upgraded.yaml]
    ";
    let run = run_with(matrix, &[("upgraded.yaml", scenario)], &[]);
    run.assert_says("upgraded", Fail, &["the upgraded node has dropped it"]);
}
