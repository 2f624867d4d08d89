//! `plan`, `list` and `schema`.

use std::path::Path;
use std::process::Command;

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs kmatrix in a fresh folder that has these files.
pub fn kmatrix(files: &[(&str, &str)], args: &[&str]) -> Outcome {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(dir.path().join(name), text).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_kmatrix")).args(args).current_dir(&dir).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn succeeds(files: &[(&str, &str)], args: &[&str]) -> String {
    let outcome = kmatrix(files, args);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    outcome.stderr + &outcome.stdout
}

const MATRIX: &str = r#"format: 1
name: checkout
brokers:
  - 0.10
  - cp-6.1
  - { version: 3.9.1, name: 3.9-zk, metadata: zookeeper, nodes: 2, properties: { ssl.key.password: hunter2 } }
clients:
  - library: rdkafka
  - { library: java, name: billing, version: 3.9.1, configs: [tuned], security: [mtls], scenarios: [commit] }
configs:
  default: {}
  tuned:
    common: { bootstrap.servers: "prod:9092" }
    consumer: { partition.assignment.strategy: sticky, max.poll.records: 10 }
scenarios: [commit, ./mine/*.yaml]
exclude:
  - { broker: "<2", scenario: crash }
expect:
  - { broker: "<=2.7", config: tuned, client: rdkafka, verdict: unsupported, reason: no sticky assignor }
"#;

const SCENARIO: &str = "name: crash
roles: [peer]
cluster: { nodes: 3 }
topics: { orders: {} }
steps:
  - produce: { as: peer }
  - kill-node: { leader-of: orders }
";

#[test]
fn plan_lists_cells_and_clusters() {
    let files = [("sub/matrix.yaml", MATRIX), ("sub/mine/crash.yaml", SCENARIO)];
    insta::assert_snapshot!(succeeds(&files, &["plan", "sub/matrix.yaml"]));
    let filtered = succeeds(&files, &["plan", "sub/matrix.yaml", "--client", "billing", "--broker", "0.10", "--ids"]);
    assert_eq!(filtered, "0.10.2.2_billing_3.9.1_tuned_mtls_commit\n");
}

#[test]
fn files_as_people_save_them_give_the_same_plan() {
    let plan = |matrix: &str, scenario: &str| {
        succeeds(&[("m.yaml", matrix), ("mine/crash.yaml", scenario)], &["plan", "m.yaml"])
    };
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "  \r\n"));
    let typed = MATRIX
        .replace("brokers:", "Brokers:")
        .replace("- 0.10", "- kafka_2.11-0.10.2.2")
        .replace("library: java", "Library: Java")
        .replace("[mtls]", "mTLS");
    assert_eq!(plan(&saved(&typed), &saved(&SCENARIO.replace("leader-of", "leader_of"))), plan(MATRIX, SCENARIO));
}

#[test]
fn every_shipped_matrix_plans() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("matrices");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let matrices: Vec<_> = files.filter(|file| file.extension().is_some_and(|end| end == "yaml")).collect();
    assert!(!matrices.is_empty());
    for file in matrices {
        assert!(!succeeds(&[], &["plan", file.to_str().unwrap()]).contains("covers no cell"), "{}", file.display());
    }
}

#[test]
fn list_shows_what_is_built_in() {
    assert!(succeeds(&[], &["list", "brokers"]).lines().nth(1).unwrap().starts_with("0.10.0  0.10.0.1  zookeeper"));
    assert!(succeeds(&[], &["list", "clients"]).contains("stream, poll"));
    let core = succeeds(&[], &["list", "scenarios", "core"]);
    let names: Vec<_> = core.lines().skip(1).filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(
        names.join(" "),
        "commit compression group-join headers large-batch large-message produce-consume rebalance"
    );
}

#[test]
fn a_printed_scenario_can_be_changed_and_used() {
    let copy = succeeds(&[], &["list", "scenarios", "commit"]).replace("name: commit", "name: mine");
    let files = [("m.yaml", "{ brokers: 2.8.2, clients: rdkafka, scenarios: mine.yaml }"), ("mine.yaml", &copy)];
    assert_eq!(succeeds(&files, &["plan", "m.yaml", "--ids"]), "2.8.2_rdkafka_built-in_default_plaintext_mine\n");
}

#[test]
fn the_published_schemas_are_current() {
    for kind in ["matrix", "scenario", "report"] {
        let file = format!("docs/schemas/{kind}.json");
        let published = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(&file)).unwrap();
        assert!(published == succeeds(&[], &["schema", kind]), "stale; run: cargo run -- schema {kind} > {file}");
    }
}

#[test]
fn msk_is_planned_on_zookeeper_unless_its_name_says_kraft() {
    let plan = |brokers: &str| {
        let matrix = format!("{{ brokers: [{brokers}], clients: [rdkafka], scenarios: [commit] }}");
        let matrix = kmatrix::plan::Matrix::parse(Path::new("m.yaml"), &matrix).unwrap();
        let clusters = kmatrix::plan::expand(&matrix, &Default::default()).unwrap().clusters;
        clusters.iter().map(|cluster| format!("{} {:?}", cluster.name, cluster.spec.metadata)).collect::<Vec<_>>()
    };
    assert_eq!(plan("msk-3.3.1, msk-3.7.x.kraft"), ["3.3.1 Zookeeper", "3.7.2 Kraft"]);
    assert_eq!(plan("{ version: msk-3.7.x, metadata: kraft }"), ["3.7.2 Kraft"]);
    assert_eq!(plan("msk-3.7.x, 3.7, msk-3.7.x.kraft"), ["msk-3.7.x Zookeeper", "3.7.2 Kraft"]);
    assert_eq!(plan("msk-2.8.2, 2.8"), ["2.8.2 Zookeeper"]);
}

#[test]
fn plan_refuses_an_upgrade_that_the_cluster_cannot_make() {
    let scenario = "{ name: far, topics: { orders: {} }, steps: [rolling-upgrade: { to: 4.1 }] }";
    let plan = |rest: &str| {
        let matrix = format!("{{ clients: [rdkafka], scenarios: [./far.yaml, rolling-upgrade], {rest} }}");
        kmatrix(&[("m.yaml", &matrix), ("far.yaml", scenario)], &["plan", "m.yaml"])
    };
    let refused = plan("brokers: [2.8, 3.9]");
    assert_eq!(refused.code, Some(2));
    assert!(refused.stderr.contains("`far` cannot take Kafka 2.8.2 to 4.1"), "{}", refused.stderr);
    assert_eq!(plan("brokers: [2.8, 3.9], exclude: [{ broker: 2.8, scenario: far }]").code, Some(0));
}
