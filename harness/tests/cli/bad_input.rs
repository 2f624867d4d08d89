//! Bad input exits 2, with the file, the line, the word and a hint.

use crate::plan::kmatrix;

fn refusal(files: &[(&str, &str)], args: &[&str]) -> String {
    let outcome = kmatrix(files, args);
    assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(2), ""), "{files:?} {args:?}: {}", outcome.stderr);
    // Lists of what is built in grow, and are not what these tests are about.
    let lists = regex::Regex::new("(shows them|choose from [^,\n]+),.*").unwrap();
    lists.replace_all(&outcome.stderr, "$1, ...").into_owned()
}

/// Each case is added to a good matrix, in place of any key that it begins with.
fn matrix_refusals(cases: &[&str]) -> String {
    let refuse = |case: &&str| {
        let good =
            ["brokers: [2.8]\n", "clients: [rdkafka]\n"].into_iter().filter(|line| !case.starts_with(&line[..8]));
        refusal(&[("m.yaml", &(good.collect::<String>() + case))], &["plan", "m.yaml"]) + "\n"
    };
    cases.iter().map(refuse).collect()
}

#[test]
fn yaml_and_keys() {
    let shown = matrix_refusals(&[
        "scenarois: [commit]",
        "name: a\nname: b",
        "format: 2\nnovelty: 1",
        "brokers:\n\t- 2.8",
        "brokers:\n  - >=2.8",
        "scenarios: [commit",
        "security: { tls: true }",
        "clients: []",
        "name:\u{a0}pasted\nsecurity: tls",
        "configs: { a: { common: sasl.password=hunter2 } }",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn brokers_and_clients() {
    let shown = matrix_refusals(&[
        "brokers: [2.8, 2.12]",
        "brokers: [3.10]",
        "brokers: [7.4]",
        "brokers: [{ version: 2.8, nodes: 6 }]",
        "brokers: [{ version: 2.8, nodes: three }]",
        "brokers: [{ version: 4.0.0, metadata: zookeeper }]",
        "brokers: [{ nodes: 3 }]",
        "brokers:\n  - 2.8\n  - { version: 2.8, nodes: 3 }",
        "clients: [{ library: sarma }]",
        "clients: [{ library: java, verison: 3.9.1 }]",
        "clients: [{ library: java, versions: [3.9.1, '>=4'] }]",
        "clients: [{ library: java, version: 3.9.1, path: . }]",
        "clients: [{ library: sarama, api: asnyc }]",
        "clients: [{ library: sarama, git: ../fork }]",
        "clients: [{ library: sarama, path: ../no-such-fork }]",
        "clients: [{ library: sarama, features: [ssl] }]",
        "clients: [{ library: sarama, configs: [tuned] }]",
        "clients:\n  - sarama\n  - { library: sarama, api: async }",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn configs() {
    let shown = matrix_refusals(&[
        "configs: { a: { producer: { compresion.type: gzip } } }",
        "configs: { a: { producer: { compression.type: zstandard } } }",
        "configs: { a: { common: { linger.ms: 5ms } } }",
        "configs: { a: { common: { enable.idempotence: maybe } } }",
        "configs: { a: { consumer: { acks: all } } }",
        "configs: { a: { producer: { linger.ms: 1, queue.buffering.max.ms: 2 } } }",
        "configs: { a: { consumer: { group.instance.id: {member} } } }",
        "configs: { a: { common: { ack: 1, sasl.password: hunter2 } } }",
        "configs: { a: { native: { saram: {} } } }",
        "configs: { a: { acks: all } }",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn scenarios_and_rules() {
    let shown = matrix_refusals(&[
        "security: [sasl-scram256]",
        "scenarios: [commit, grop-join]",
        "scenarios: [./missing.yaml]",
        "scenarios: [{ use: large-batch, with: { sise: 1KB } }]",
        "scenarios: [{ use: large-batch, with: { size: 1GB } }]",
        "scenarios: [large-batch, { use: large-batch, with: { size: 1KB } }]",
        "clients: [java, { library: java, scenarios: { use: large-batch, with: { size: 1KB } } }]",
        "roles: { pear: java }",
        "roles: { peer: jav@3.9.1 }",
        "exclude: [{}]",
        "exclude: [{ scenario: comit }]",
        "exclude: [{ broker: 2.8, scenario: [] }]",
        "exclude: [{ broker: 2.8 }]",
        "expect: [{ broker: 2.8, verdict: error, reason: flaky }]",
        "expect: [{ broker: 2.8, verdict: pass, reason: fine }]",
        "expect: [{ broker: 2.8, verdict: fail }]",
        "expect: [{ client: rdkafak@1, verdict: fail, reason: old }]",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn scenario_files() {
    let refuse = |steps: &&str| {
        let scenario = format!("name: s\ntopics: {{ orders: {{}}, refunds: {{}} }}\nsteps:\n  - {steps}\n");
        let matrix = "{ brokers: 2.8, clients: rdkafka, scenarios: s.yaml }";
        refusal(&[("m.yaml", matrix), ("s.yaml", &scenario)], &["plan", "m.yaml"]) + "\n"
    };
    let cases = [
        "prodce: {}",
        "produce:\n    topic: orders",
        "produce",
        "produce: { topic: order }",
        "produce: { topic: orders, records: $count }",
        "produce: { topic: orders, records: 2000000 }",
        "produce: { topic: orders, partition: 1 }",
        "produce: { topic: orders, as: peer }",
        "produce: { topic: orders, settings: { ackz: 1 } }",
        "produce: { topic: orders, within: 30 }",
        "consume",
        "commit",
        "join: { members: [a, a] }",
        "join: { member: first }\n  - commit: { member: frist }",
        "join: { member: a }\n  - leave: { member: a }\n  - commit: { member: a }",
        "kill-node: { node: 1, leader-of: orders }",
        "kill-node: { node: 2 }",
        "rolling-upgrade: { to: 2.13 }",
        "delay: { api: Produce }",
        "cut: { api: Prodce }",
        "cut: { client: nobody }",
        "reply-error: { api: Produce, error: NOT_COORDINATR }",
        "heal\nchecks: [no-los]",
    ];
    insta::assert_snapshot!(cases.iter().map(refuse).collect::<String>());
    let idle = [
        ("m.yaml", "{ brokers: 2.8, clients: java, scenarios: s.yaml }"),
        ("s.yaml", "{ name: s, topics: {}, steps: [] }"),
    ];
    assert!(refusal(&idle, &["plan", "m.yaml"]).contains("proves nothing"));
}

#[test]
fn flags_and_missing_files() {
    let files = [("m.yaml", "{ brokers: 2.8, clients: rdkafka }")];
    let commands: [&[&str]; 4] = [
        &["plan", "m.yaml", "--broker", "3.9"],
        &["plan", "m.yaml", "--config", "defualt"],
        &["plan", "missing.yaml"],
        &["list", "scenarios", "comit"],
    ];
    insta::assert_snapshot!(commands.iter().map(|args| refusal(&files, args)).collect::<String>());
}

#[test]
fn applications() {
    let refused = |application: &str, config: &str| {
        let matrix = format!("brokers: 2.8\nclients:\n  - name: mine\n    application:\n      {application}\n");
        refusal(&[("m.yaml", &matrix), ("my.conf", config)], &["plan", "m.yaml"])
    };
    for (application, config, phrases) in [
        ("can: [gzip]", "", ["m.yaml:5", "no `producer` and no `consumer`"]),
        ("producer: { run: 'tool -p {{ sasl.password }}' }", "", ["m.yaml:5", "can hold a secret"]),
        ("producer: { run: tool, config: my.conf }", "\u{feff}a\r\n{{ topc }}\r\n", ["my.conf:2", "`topic`"]),
        ("producer: { run: tool, config: gone.conf }", "", ["m.yaml:5", "cannot read `gone.conf`"]),
        ("consumer: { run: tool, lines: batch }", "", ["m.yaml:5", "only a producer"]),
        ("{ line: value, producer: { run: tool } }", "", ["m.yaml:5", "`line` must be one line"]),
        ("{ fluentd: {}, producer: { run: tool } }", "", ["m.yaml:5", "remove `run`"]),
        ("{ connect: { version: 1.1 }, producer: { config: my.conf } }", "", ["m.yaml:5", "from 2.3 on"]),
    ] {
        let said = refused(application, config);
        assert!(phrases.iter().all(|phrase| said.contains(phrase)), "{phrases:?} is not in: {said}");
    }
}
