//! kafkajs.

use kmatrix::model::report::Verdict;

use crate::support::{run, run_with};

const READ: &str = "
name: read
about: The client reads a topic that the broker compresses.
topics:
  logs: { config: { compression.type: gzip } }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 50, size: 2KB, value: compressible }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss]";

#[test]
#[ignore = "needs real brokers, Node.js and the npm registry"]
fn kafkajs_reads_only_gzip_until_a_codec_is_added() {
    let matrix = "
brokers: [2.8]
clients:
  - { library: kafkajs, version: 2.2.4 }
  - { library: kafkajs, name: with-snappy, version: 2.2.4, with: { kafkajs-snappy: 1.1.0 }, scenarios: [./snappy.yaml] }
scenarios: [./gzip.yaml, ./snappy.yaml, ./lz4.yaml, ./zstd.yaml]";
    let scenarios = ["gzip", "snappy", "lz4", "zstd"].map(|codec| {
        (format!("{codec}.yaml"), READ.replace("gzip", codec).replace("name: read", &format!("name: {codec}")))
    });
    let files: Vec<_> = scenarios.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let run = run_with(matrix, &files, &[]);
    run.assert("kafkajs gzip", Verdict::Pass);
    for codec in ["snappy", "lz4", "zstd"] {
        run.assert(&format!("kafkajs {codec}"), Verdict::Fail);
    }
    run.assert("with-snappy", Verdict::Pass);
}

#[test]
#[ignore = "needs a real broker, Node.js and the npm registry"]
fn an_option_of_one_role_is_listed_as_not_applied_to_the_other() {
    let run = run("
brokers: [2.8]
clients: [{ library: kafkajs, version: 2.2.4 }]
configs: { own: { native: { kafkajs: { partitionsConsumedConcurrently: 2 } } } }
scenarios: [headers]");
    let settings = &run.assert("kafkajs", Verdict::Pass).detail.settings;
    assert_eq!(settings["producer"].not_applied, ["partitionsConsumedConcurrently=2"]);
    assert_eq!(settings["reader"].applied, ["partitionsConsumedConcurrently"]);
}
