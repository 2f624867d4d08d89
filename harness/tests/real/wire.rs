//! The observer and the tap against real brokers, with librdkafka as the independent client.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use kmatrix::cluster::{Cluster, ClusterSpec, Launcher, NodeAction, RuntimeChoice};
use kmatrix::machine::Machine;
use kmatrix::model::kafka::names::api;
use kmatrix::model::kafka::trace::ExchangeOutcome;
use kmatrix::model::kafka::{Codec, Feature, Record, TopicPartition, TransactionState};
use kmatrix::model::security::SecurityMode;
use kmatrix::wire::observer::{Observer, TopicSpec};
use kmatrix::wire::tap::{Effect, Fault};
use rdkafka::consumer::{CommitMode, Consumer, StreamConsumer};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, Message};

pub const PATIENCE: Duration = Duration::from_secs(120);

pub async fn start(version: &str, nodes: u8) -> Cluster {
    let machine = Machine::new(env!("CARGO_BIN_EXE_kmatrix").into(), false).unwrap();
    let launcher = Launcher::choose(machine, RuntimeChoice::Process).await.unwrap();
    let mut spec = ClusterSpec { nodes, ..ClusterSpec::of(version.parse().unwrap()) };
    spec.properties.insert("log.retention.check.interval.ms".into(), "500".into());
    launcher.start(&spec).await.unwrap()
}

pub async fn topic(cluster: &Cluster, name: &str, replicas: i16, config: &[(&str, &str)]) -> TopicPartition {
    let config = config.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    cluster.create_topics(&[TopicSpec { name: name.into(), partitions: 1, replicas, config }]).await.unwrap();
    TopicPartition { topic: name.into(), partition: 0 }
}

pub fn records(numbers: std::ops::Range<usize>, size: usize) -> Vec<Record> {
    let record = |number: usize| Record {
        key: Some(number.to_string().into()),
        value: Some(vec![number as u8; size].into()),
        ..Record::default()
    };
    numbers.map(record).collect()
}

pub fn client(cluster: &Cluster, id: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", cluster.bootstrap(SecurityMode::PLAINTEXT)).set("client.id", id);
    config
}

fn once(effect: Effect, api: i16) -> Fault {
    Fault { effect, api: Some(api), client_id: None, times: Some(1), where_possible: false }
}

async fn assert_holds(observer: &Observer, at: &TopicPartition, sent: &[Record]) {
    let stored = observer.read(at, 0).await.unwrap();
    assert_eq!(stored.len(), sent.len(), "{at}");
    for ((offset, stored), sent) in (0..).zip(stored).zip(sent) {
        assert!((stored.offset, &stored.record.key, &stored.record.value) == (offset, &sent.key, &sent.value), "{at}");
    }
}

async fn reads_what_it_wrote(cluster: &Cluster) {
    let observer = cluster.observer();
    let at = topic(cluster, "large", 1, &[("max.message.bytes", "8000000")]).await;
    let sent = [vec![Record::default()], records(1..2, 5_000_000), records(2..600, 2000)].concat();
    assert_eq!(observer.append(&at, &sent).await.unwrap(), (0..600).collect::<Vec<_>>());
    assert_holds(observer, &at, &sent).await;
    assert_eq!(observer.offsets(&at).await.unwrap(), 0..600);
    let tail = observer.read(&at, 590).await.unwrap();
    assert!(tail.len() == 10 && tail[0].record.timestamp > Some(1_700_000_000_000));

    // Asking twice would find the topic if the first time had created it.
    for _ in 0..2 {
        let error = observer.with_deadline(Duration::from_millis(300)).partitions("absent").await.unwrap_err();
        assert!(format!("{error:#}").contains("UNKNOWN_TOPIC"), "{error:#}");
    }
}

/// The broker compresses these, so they have Java's framings.
async fn reads_each_codec(cluster: &Cluster, formats: &[(&str, i8)]) {
    for &(format, magic) in formats {
        let codecs = [("gzip", Codec::Gzip), ("snappy", Codec::Snappy), ("lz4", Codec::Lz4), ("zstd", Codec::Zstd)];
        for (name, codec) in codecs.into_iter().take(if magic == 2 { 4 } else { 3 }) {
            let config = [("compression.type", name), ("message.format.version", format)];
            let at = topic(cluster, &format!("{name}{magic}"), 1, &config[..if magic == 2 { 1 } else { 2 }]).await;
            let sent = records(0..100, 2000);
            for half in sent.chunks(50) {
                cluster.observer().append(&at, half).await.unwrap();
            }
            assert_holds(cluster.observer(), &at, &sent).await;
            let last = cluster.observer().read(&at, 99).await.unwrap().remove(0);
            assert_eq!((last.offset, last.magic, last.codec), (99, magic, codec));
            assert_eq!(cluster.observer().stored_format(&at.topic).await.unwrap(), magic);
        }
    }
}

async fn writes_once_despite_faults(cluster: &Cluster) {
    let at = topic(cluster, "once", 1, &[]).await;
    let (watch, observer) = (cluster.tap().watch("observer", Instant::now()), Observer::new());
    observer.route(1, Some(cluster.bootstrap(SecurityMode::PLAINTEXT).parse().unwrap()));
    let sent = records(0..9, 10);
    for (turn, effect) in [Effect::LoseReply, Effect::Cut, Effect::ErrorCode(6)].into_iter().enumerate() {
        let armed = watch.arm(once(effect, api::PRODUCE)).unwrap();
        let offsets = observer.append(&at, &sent[turn * 3..][..3]).await.unwrap();
        assert_eq!((offsets[0], armed.fired()), (turn as i64 * 3, 1), "{effect:?}");
    }
    assert_holds(cluster.observer(), &at, &sent).await;
}

async fn a_client_survives_faults(cluster: &Cluster, protocol: &str) {
    let name = format!("km-{protocol}");
    let (at, observer) = (topic(cluster, &name, 1, &[]).await, cluster.observer());
    let watch = cluster.tap().watch(&name, Instant::now());
    let joining = if protocol == "classic" { api::JOIN_GROUP } else { api::CONSUMER_GROUP_HEARTBEAT };
    let refusals = [(api::PRODUCE, 6), (api::FETCH, 6), (api::LIST_OFFSETS, 6), (api::FIND_COORDINATOR, 15)];
    let mut refusals = [&refusals[..], &[(joining, 14), (api::OFFSET_COMMIT, 14)]].concat();
    // Before v2 the code goes on each partition, and there librdkafka never retries it.
    if observer.api_versions().await.unwrap()[&api::OFFSET_FETCH].1 >= 2 {
        refusals.push((api::OFFSET_FETCH, 14));
    }
    let armed: Vec<_> =
        refusals.iter().map(|&(api, code)| watch.arm(once(Effect::ErrorCode(code), api)).unwrap()).collect();
    watch.arm(once(Effect::LoseReply, api::PRODUCE)).unwrap();

    let producer: FutureProducer = client(cluster, &name).set("compression.type", "snappy").create().unwrap();
    producer.send(FutureRecord::to(&name).key("k").payload(&[7; 500]), PATIENCE).await.unwrap();
    let stored = observer.read(&at, 0).await.unwrap();
    let codecs: Vec<_> = stored.iter().map(|stored| stored.codec).collect();
    assert_eq!(codecs, [Codec::Snappy; 2], "the refused write is not applied, and the one whose reply was lost is");

    let mut config = client(cluster, &name);
    config.set("group.id", &name).set("group.protocol", protocol).set("auto.offset.reset", "earliest");
    let consumer: StreamConsumer = config.set("enable.auto.commit", "false").create().unwrap();
    consumer.subscribe(&[&name]).unwrap();
    let first = async {
        loop {
            if let Ok(message) = consumer.recv().await {
                return message;
            }
        }
    };
    let message = tokio::time::timeout(PATIENCE, first).await.unwrap();
    assert_eq!(message.offset(), 0);
    // The first meets the injected error, which librdkafka may or may not retry.
    let _ = consumer.commit_message(&message, CommitMode::Sync);
    consumer.commit_message(&message, CommitMode::Sync).unwrap();
    assert_eq!(observer.committed(&name, std::slice::from_ref(&at)).await.unwrap(), [(at.clone(), 1)].into());
    let group = observer.group(&name).await.unwrap();
    assert_eq!((group.consumer_protocol, &group.members[0].client_id), (protocol == "consumer", &name));
    assert_eq!(group.members[0].partitions, [at]);

    assert_eq!(armed.iter().map(|armed| armed.fired()).collect::<Vec<_>>(), vec![1; refusals.len()]);
    let exchanges = watch.trace().exchanges;
    let unforced = exchanges.iter().find(|one| !one.injected && one.outcome == ExchangeOutcome::ClosedByBroker);
    assert_eq!(unforced, None);
    for key in [api::PRODUCE, api::FETCH] {
        let batch = exchanges.iter().filter(|one| one.key == key).find_map(|one| one.facts.batch.as_ref()).unwrap();
        assert_eq!((batch.codec, batch.magic), (Codec::Snappy, stored[0].magic));
    }
}

async fn commits_for_an_empty_group(observer: &Observer) {
    let at = [TopicPartition { topic: "large".into(), partition: 0 }];
    assert_eq!(observer.group("idle").await.unwrap().state, "Dead");
    assert_eq!(observer.committed("idle", &at).await.unwrap(), BTreeMap::new());
    let offsets = [(at[0].clone(), 0)].into();
    observer.commit("idle", &offsets).await.unwrap();
    assert_eq!(
        (observer.committed("idle", &at).await.unwrap(), observer.coordinator("idle").await.unwrap()),
        (offsets, 1)
    );
}

async fn transacts_and_administers(cluster: &Cluster) {
    let (at, observer) = (topic(cluster, "admin", 1, &[("retention.ms", "99999999")]).await, cluster.observer());
    for commit in [true, false] {
        observer.transact("own", &[(at.clone(), records(0..1, 1))], commit).await.unwrap();
    }
    let standings: Vec<_> = observer.read(&at, 0).await.unwrap().iter().map(|stored| stored.standing).collect();
    assert_eq!(
        standings,
        [TransactionState::Committed, TransactionState::Marker, TransactionState::Aborted, TransactionState::Marker]
    );

    observer.append(&at, &records(0..2, 1)).await.unwrap();
    observer.delete_records(&at, 6).await.unwrap();
    observer.alter_topic("admin", &[("max.message.bytes".into(), "3000".into())].into()).await.unwrap();
    assert_eq!(observer.topic_setting("admin", "retention.ms").await.unwrap().as_deref(), Some("99999999"));
    assert!(observer.append(&at, &records(0..1, 4000)).await.is_err());
    observer.append(&at, &records(0..4, 2000)).await.unwrap();
    assert_eq!((observer.offsets(&at).await.unwrap(), observer.read(&at, 0).await.unwrap().len()), (6..10, 4));
    observer.add_partitions("admin", 3).await.unwrap();
    assert_eq!(observer.partitions("admin").await.unwrap().len(), 3);
}

async fn lacking(cluster: &Cluster, topic: &str) -> String {
    use Feature::*;
    let asked = [Zstd, Headers, Timestamps, Idempotence, Cooperative, ConsumerProtocol, OldMessageFormat, SaslScram256];
    let lacking = cluster.observer().lacks(&BTreeSet::from(asked), topic).await.unwrap();
    lacking.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

async fn exercise(version: &str, formats: &[(&str, i8)], lacks: &str) -> Cluster {
    let cluster = start(version, 1).await;
    reads_what_it_wrote(&cluster).await;
    assert_eq!(lacking(&cluster, "large").await, lacks);
    reads_each_codec(&cluster, formats).await;
    writes_once_despite_faults(&cluster).await;
    commits_for_an_empty_group(cluster.observer()).await;
    a_client_survives_faults(&cluster, "classic").await;
    cluster
}

const OLD_FORMATS: [(&str, i8); 2] = [("0.9.0", 0), ("0.10.0", 1)];

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Java and Maven"]
async fn on_0_10_0() {
    exercise("0.10.0.1", &OLD_FORMATS, "zstd headers idempotence consumer-protocol sasl-scram-256").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Java and Maven"]
async fn on_0_10_2() {
    exercise("0.10.2.2", &OLD_FORMATS[1..], "zstd headers idempotence consumer-protocol").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Java and Maven"]
async fn on_2_8() {
    let cluster = exercise("2.8.2", &[("0.10.2", 1), ("", 2)], "consumer-protocol").await;
    assert_eq!(lacking(&cluster, "gzip1").await, "zstd headers idempotence consumer-protocol");
    transacts_and_administers(&cluster).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Java and Maven"]
async fn on_4_4() {
    let cluster = exercise("4.4.0", &[("", 2)], "old-message-format").await;
    a_client_survives_faults(&cluster, "consumer").await;
    transacts_and_administers(&cluster).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Java and Maven"]
async fn sweep_releases_that_advertise_more_than_they_do() {
    for (version, lacks) in [
        ("1.0.2", "zstd consumer-protocol"),
        ("3.3.2", "consumer-protocol old-message-format sasl-scram-256"),
        ("3.9.1", "consumer-protocol old-message-format"),
    ] {
        let cluster = start(version, 1).await;
        transacts_and_administers(&cluster).await;
        assert_eq!(lacking(&cluster, "admin").await, lacks, "{version}");
        assert_eq!(cluster.observer().group("absent").await.unwrap().state, "Dead");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Java and Maven"]
async fn sweep_appends_survive_the_death_of_the_leader() {
    for version in ["0.10.2.2", "2.8.2"] {
        let cluster = start(version, 3).await;
        let (at, observer) = (topic(&cluster, "failover", 3, &[]).await, cluster.observer().with_deadline(PATIENCE));
        let leader = observer.partitions(&at.topic).await.unwrap()[0].leader.unwrap();
        let sent = records(0..600, 100);
        let write = async {
            for batch in sent.chunks(3) {
                let last = observer.append(&at, batch).await.unwrap()[2];
                assert_eq!(observer.offsets(&at).await.unwrap().end, last + 1);
            }
        };
        let kill = async {
            while observer.offsets(&at).await.unwrap().end < 100 {}
            cluster.act(leader, NodeAction::Kill).await.unwrap();
        };
        tokio::join!(write, kill);
        assert_holds(&observer, &at, &sent).await;
    }
}
