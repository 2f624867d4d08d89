//! What this release of the crate, with this build of librdkafka, can do.

use rdkafka::ClientConfig;

use super::{Subject, compat, native};

#[rustfmt::skip]
const ALWAYS: &[&str] = &[
    "produce", "headers", "timestamps", "enqueue", "flush", "threads",
    "consume", "assignment", "seek", "stall", "pause", "iterator", "zero-timeout", "pace", "manual-assignment",
    "pattern", "pattern-discovery", "start-offset", "commit-position", "commit-async", "seek-by-time", "report-offsets",
    "admin", "create-topic", "list-topics", "describe-topic", "add-partitions", "delete-topic", "describe-config",
    "alter-config", "list-groups", "describe-group", "list-offsets", "assigned-commits",
    "send-many", "keyed-only", "collect-garbage",
];

pub fn of(subject: Subject) -> Vec<&'static str> {
    let accepts = |key: &str, value: &str| ClientConfig::new().set(key, value).create_native_config().is_ok();
    // Setting this option to a feature that was not compiled in is an error.
    let has = |feature: &str| accepts("builtin.features", feature);
    // Assignors are checked only when a client starts, which is too slow for a probe.
    let (_, version) = rdkafka::util::get_rdkafka_version();
    let numbers = version.trim_start_matches('v').split('.').map_while(|part| part.parse::<u32>().ok());
    let cooperative = numbers.ge([1, 6]);
    let exports = |function| matches!(subject, Subject::Librdkafka) && native::has(function);
    let probed = [
        ("gzip", has("gzip")),
        ("snappy", has("snappy")),
        ("lz4", has("lz4")),
        ("zstd", has("zstd")),
        ("idempotence", accepts("enable.idempotence", "true")),
        ("transactions", accepts("transactional.id", "probe")),
        ("transactional-offsets", accepts("transactional.id", "probe")),
        ("read-committed", accepts("isolation.level", "read_committed")),
        ("static-membership", accepts("group.instance.id", "probe")),
        ("cooperative", cooperative),
        ("consumer-protocol", accepts("group.protocol", "consumer")),
        ("tls", has("ssl")),
        ("mtls", has("ssl")),
        ("encrypted-key", has("ssl")),
        ("sasl-plain", has("sasl_plain")),
        ("sasl-scram-256", has("sasl_scram")),
        ("sasl-scram-512", has("sasl_scram")),
        ("sasl-oauthbearer", has("sasl_oauthbearer") && compat::TOKEN_CALLBACK),
        ("sasl-gssapi", has("sasl_gssapi")),
        ("batch", exports("rd_kafka_consume_batch_queue")),
        ("delete-records", compat::DELETE_RECORDS || exports("rd_kafka_DeleteRecords")),
        ("list-group-offsets", exports("rd_kafka_ListConsumerGroupOffsets")),
        ("alter-group-offsets", exports("rd_kafka_AlterConsumerGroupOffsets")),
        ("acls", exports("rd_kafka_CreateAcls")),
    ];
    ALWAYS.iter().copied().chain(probed.into_iter().filter_map(|(name, present)| present.then_some(name))).collect()
}
