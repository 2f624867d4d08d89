//! The broker settings that differ from Kafka's defaults. None is a limit on the size of what clients send or fetch.

use crate::cluster::{ClusterSpec, Metadata};
use crate::model::settings::Properties;

/// What the recipe changes and the user left alone. With `stock`, only what a cluster this small cannot work without.
pub fn tuned(spec: &ClusterSpec, stock: bool) -> Properties {
    let mut settings = Properties::new();
    let mut set = |since: &[u32], name: &str, value: u32| {
        if spec.version.at_least(since) && !spec.properties.contains_key(name) {
            settings.insert(name.to_owned(), value.to_string());
        }
    };
    let nodes = u32::from(spec.nodes);

    // From three nodes, Kafka's own topics survive the loss of one.
    let (replicas, in_sync) = (nodes.min(3), if nodes >= 3 { 2 } else { 1 });
    set(&[], "offsets.topic.replication.factor", replicas);
    set(&[0, 11], "transaction.state.log.replication.factor", replicas);
    set(&[0, 11], "transaction.state.log.min.isr", in_sync);
    set(&[4], "share.coordinator.state.topic.replication.factor", replicas);
    set(&[4], "share.coordinator.state.topic.min.isr", in_sync);
    if stock {
        return settings;
    }

    set(&[], "offsets.topic.num.partitions", nodes);
    set(&[0, 11], "transaction.state.log.num.partitions", nodes);
    set(&[4], "share.coordinator.state.topic.num.partitions", nodes);

    set(&[0, 11], "group.initial.rebalance.delay.ms", 0);
    // Kafka refuses an interval below the minimum, so a user who sets either gets the default of the other.
    let heartbeat = ["group.consumer.heartbeat.interval.ms", "group.consumer.min.heartbeat.interval.ms"];
    if !heartbeat.iter().any(|name| spec.properties.contains_key(*name)) {
        heartbeat.into_iter().for_each(|name| set(&[3, 7], name, 500));
    }

    if spec.security.iter().any(|mode| mode.is_encrypted()) {
        // Each network thread has TLS sessions of its own, so with three the tap could resume only one in three.
        set(&[], "num.network.threads", 1);
    }

    set(&[], "log.cleaner.dedupe.buffer.size", 4 << 20);
    set(&[], "log.cleaner.backoff.ms", 500);
    set(&[], "log.index.size.max.bytes", 1 << 20);

    // Six seconds without a heartbeat is a dead node even on a starved machine. A node that is alone has more time.
    let session = if nodes > 1 { 6000 } else { 12_000 };
    match spec.metadata {
        Metadata::Zookeeper => {
            set(&[], "zookeeper.session.timeout.ms", session);
            set(&[], "zookeeper.connection.timeout.ms", 120_000);
        }
        Metadata::Kraft => {
            set(&[], "broker.session.timeout.ms", session);
            set(&[], "broker.heartbeat.interval.ms", 500);
            set(&[], "initial.broker.registration.timeout.ms", 180_000);
        }
    }
    if nodes > 1 {
        // A follower often asks for a new partition just before its leader has it.
        set(&[], "replica.fetch.backoff.ms", 100);
    }
    settings
}
