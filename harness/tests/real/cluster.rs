//! One suite for both runtimes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use kafka_protocol::messages::{ConsumerGroupHeartbeatRequest, GroupId, TopicName};
use kmatrix::cluster::runtime::marker;
use kmatrix::cluster::{Cluster, ClusterSpec, Launcher, NodeAction, READY_TOPIC, RuntimeChoice, releases};
use kmatrix::machine::Machine;
use kmatrix::model::kafka::{NodeId, Record, TopicPartition, TransactionState};
use kmatrix::model::security::SecurityMode;
use kmatrix::wire::observer::{Observer, TopicSpec};

use crate::cleanup::{containers_of, processes_with};

/// Makes a test for each runtime out of each of these functions.
macro_rules! on_both_runtimes {
    ($($test:ident),* $(,)?) => {
        mod process {
            $(#[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs Java and Maven"]
            async fn $test() {
                super::$test(kmatrix::cluster::RuntimeChoice::Process).await
            })*
        }
        mod container {
            $(#[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs a container engine"]
            async fn $test() {
                super::$test(kmatrix::cluster::RuntimeChoice::Container).await
            })*
        }
    };
}
pub(crate) use on_both_runtimes;

on_both_runtimes!(
    zookeeper_nodes_survive_faults_and_an_upgrade,
    kraft_nodes_survive_faults_and_an_upgrade,
    the_newest_release_has_its_features_and_stays_small,
    the_oldest_release_gets_topics_with_their_settings,
    a_broker_that_cannot_start_gives_the_cause,
);

async fn launcher(runtime: RuntimeChoice) -> (Arc<Machine>, Launcher) {
    let machine = Machine::new(env!("CARGO_BIN_EXE_kmatrix").into(), false).unwrap();
    (machine.clone(), Launcher::choose(machine, runtime).await.unwrap())
}

fn spec(version: &str, nodes: u8) -> ClusterSpec {
    ClusterSpec { nodes, ..ClusterSpec::of(version.parse().unwrap()) }
}

async fn topic(cluster: &Cluster, name: &str, config: &[(&str, &str)]) -> TopicPartition {
    let config = config.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let spec = TopicSpec { name: name.into(), partitions: 1, replicas: cluster.spec().nodes.into(), config };
    cluster.create_topics(&[spec]).await.unwrap();
    TopicPartition { topic: name.into(), partition: 0 }
}

fn record(value: impl Into<bytes::Bytes>) -> Record {
    Record { value: Some(value.into()), ..Record::default() }
}

/// Waits for a leader other than `not`.
async fn leader(cluster: &Cluster, of: &TopicPartition, not: NodeId) -> NodeId {
    let began = Instant::now();
    loop {
        match cluster.observer().partitions(&of.topic).await.unwrap()[0].leader {
            Some(leader) if leader != not => return leader,
            _ => assert!(began.elapsed() < Duration::from_secs(120), "node {not} still leads"),
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

fn address_for_clients(cluster: &Cluster, node: NodeId) -> std::net::SocketAddr {
    cluster.bootstrap(SecurityMode::PLAINTEXT).split(',').nth(node as usize - 1).unwrap().parse().unwrap()
}

async fn survives_faults_and_an_upgrade(runtime: RuntimeChoice, from: &str, to: &str) {
    let (_machine, launcher) = launcher(runtime).await;
    let cluster = launcher.start(&spec(from, 3)).await.unwrap();
    let (observer, orders) = (cluster.observer(), topic(&cluster, "orders", &[]).await);
    let offsets = BTreeMap::from([(orders.clone(), 1)]);
    observer.append(&orders, &[record("first")]).await.unwrap();
    observer.commit("readers", &offsets).await.unwrap();
    let upgrade = NodeAction::StartAs(to.parse().unwrap());

    let paused = leader(&cluster, &orders, 0).await;
    cluster.act(paused, NodeAction::Pause).await.unwrap();
    let killed = leader(&cluster, &orders, paused).await;
    observer.append(&orders, &[record("second")]).await.unwrap();
    cluster.act(paused, NodeAction::Resume).await.unwrap();
    cluster.act(paused, NodeAction::Stop).await.unwrap();
    cluster.act(paused, upgrade.clone()).await.unwrap();

    cluster.act(killed, NodeAction::Kill).await.unwrap();
    assert!(tokio::net::TcpStream::connect(address_for_clients(&cluster, killed)).await.is_err());
    cluster.act(killed, upgrade.clone()).await.unwrap();
    assert!(cluster.act(killed, NodeAction::Start).await.unwrap_err().to_string().contains("already running"));

    let last = 6 - paused - killed;
    cluster.act(last, NodeAction::Stop).await.unwrap();
    cluster.act(last, upgrade).await.unwrap();
    observer.append(&orders, &[record("third")]).await.unwrap();

    // By the addresses that clients were given at the start.
    let client = Observer::new();
    (1..=3).for_each(|node| client.route(node, Some(address_for_clients(&cluster, node))));
    let mut values: Vec<_> = client.read(&orders, 0).await.unwrap().into_iter().map(|each| each.record.value).collect();
    values.dedup();
    assert_eq!(values, ["first", "second", "third"].map(|value| Some(value.into())));
    assert_eq!(client.committed("readers", &[orders]).await.unwrap(), offsets);
    assert_eq!(cluster.facts().await.reported_version, to);
    assert_eq!(cluster.died().await, None);
    cluster.shut_down().await;
}

/// From a release whose brokers have no listener apart from their clients' to one whose could.
async fn zookeeper_nodes_survive_faults_and_an_upgrade(runtime: RuntimeChoice) {
    survives_faults_and_an_upgrade(runtime, "0.10.1.1", "0.10.2.2").await;
}

async fn kraft_nodes_survive_faults_and_an_upgrade(runtime: RuntimeChoice) {
    survives_faults_and_an_upgrade(runtime, "3.9.1", "4.4.0").await;
}

/// The address of every socket that the run's JVMs listen on, or that its containers publish.
async fn listening(machine: &Machine, runtime: RuntimeChoice) -> Vec<String> {
    if runtime == RuntimeChoice::Container {
        let containers = containers_of(machine.reaper.scratch()).await;
        let ports = containers.into_iter().flat_map(|container| container.ports.unwrap_or_default());
        return ports.filter_map(|port| port.ip).collect();
    }
    let pids = processes_with(&marker(machine.reaper.scratch()));
    let files = pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten());
    let open: BTreeSet<_> = files.filter_map(|file| fs::read_link(file.path()).ok()).collect();
    let sockets =
        ["tcp", "tcp6"].map(|table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default()).concat();
    let rows = sockets.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let ours =
        rows.filter(|row| row[3] == "0A" && open.contains(std::path::Path::new(&format!("socket:[{}]", row[9]))));
    ours.map(|row| row[1].split(':').next().unwrap().replace("0100007F", "127.0.0.1")).collect()
}

async fn the_newest_release_has_its_features_and_stays_small(runtime: RuntimeChoice) {
    let (machine, launcher) = launcher(runtime).await;
    let cluster = launcher.start(&ClusterSpec::of(releases::lines().pop().unwrap())).await.unwrap();
    let observer = cluster.observer();
    assert_eq!(BTreeSet::from_iter(listening(&machine, runtime).await), ["127.0.0.1".to_owned()].into());

    let payments = topic(&cluster, "payments", &[]).await;
    observer.transact("payer", &[(payments.clone(), vec![record("paid")])], true).await.unwrap();
    assert_eq!(observer.read(&payments, 0).await.unwrap()[0].standing, TransactionState::Committed);

    let join = ConsumerGroupHeartbeatRequest::default()
        .with_group_id(GroupId("modern".into()))
        .with_member_id("member".into())
        .with_rebalance_timeout_ms(30_000)
        .with_subscribed_topic_names(Some(vec![TopicName(READY_TOPIC.into())]))
        .with_topic_partitions(Some(Vec::new()));
    let joined = observer.call(observer.coordinator("modern").await.unwrap(), |_| join).await.unwrap();
    assert_eq!((joined.error_code, joined.heartbeat_interval_ms), (0, 500));

    let records = vec![record(vec![7; 250_000]); 40];
    let cell = async |number| {
        let partition = topic(&cluster, &format!("cell-{number}"), &[]).await;
        observer.append(&partition, &records).await.unwrap();
        assert_eq!(observer.read(&partition, 0).await.unwrap().len(), records.len());
    };
    join_all((0..16).map(cell)).await;
    let peak = cluster.facts().await.peak_node_mib.unwrap();
    eprintln!("peak: {peak} MiB");
    assert!((50..=250).contains(&peak), "{peak} MiB");
    cluster.shut_down().await;
    assert_eq!(listening(&machine, runtime).await, [""; 0]);
}

async fn the_oldest_release_gets_topics_with_their_settings(runtime: RuntimeChoice) {
    let (machine, launcher) = launcher(runtime).await;
    let began = Instant::now();
    let cluster = launcher.start(&spec("0.10.0.1", 1)).await.unwrap();
    // The broker and ZooKeeper.
    assert_eq!(listening(&machine, runtime).await, ["127.0.0.1"; 2]);

    let small = topic(&cluster, "small", &[("max.message.bytes", "1000")]).await;
    assert!(cluster.observer().append(&small, &[record(vec![0; 2000])]).await.is_err());
    cluster.act(1, NodeAction::Stop).await.unwrap();
    cluster.act(1, NodeAction::Start).await.unwrap();
    assert_eq!(cluster.observer().append(&small, &[record("fits")]).await.unwrap(), [0]);
    assert!(cluster.log_since(began).iter().any(|entry| entry.text.contains("shut down completed")));
    cluster.shut_down().await;
}

async fn a_broker_that_cannot_start_gives_the_cause(runtime: RuntimeChoice) {
    let (_machine, launcher) = launcher(runtime).await;
    for version in ["0.10.2.2", "4.4.0"] {
        let properties = [("num.partitions".to_owned(), "several".to_owned())].into();
        let error = launcher.start(&ClusterSpec { properties, ..spec(version, 1) }).await.err().unwrap();
        assert!(error.to_string().contains("Invalid value several for configuration num.partitions"), "{error}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Java and Maven"]
async fn a_warmed_up_release_starts_from_its_archive() {
    let (machine, launcher) = launcher(RuntimeChoice::Process).await;
    let spec = spec("3.9.1", 1);
    launcher.warm_up(&spec.version, spec.metadata).await.unwrap();
    let cluster = launcher.start(&spec).await.unwrap();
    let [broker] = processes_with(&marker(machine.reaper.scratch()))[..] else { panic!("expected one JVM") };
    let mapped = fs::read_to_string(format!("/proc/{broker}/maps")).unwrap();
    assert!(mapped.contains(&*machine.cache.root().join("classes/3.9.1-").to_string_lossy()));
    cluster.shut_down().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Java and Maven"]
async fn sweep_stock_brokers_start() {
    let (_machine, mut launcher) = launcher(RuntimeChoice::Process).await;
    launcher.stock = true;
    for version in ["0.10.2.2", "3.9.1", "4.4.0"] {
        let cluster = launcher.start(&spec(version, 1)).await.unwrap();
        assert!(cluster.facts().await.tuned.keys().all(|name| name.ends_with("factor") || name.ends_with("min.isr")));
        cluster.shut_down().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Java and Maven"]
async fn sweep_every_line_starts() {
    let (_machine, launcher) = launcher(RuntimeChoice::Process).await;
    let mut failures = Vec::new();
    for release in releases::lines() {
        match launcher.start(&ClusterSpec::of(release.clone())).await {
            Ok(cluster) => {
                assert_eq!(cluster.facts().await.reported_version, release.to_string());
                cluster.shut_down().await;
            }
            Err(error) => failures.push(format!("{release}: {error:#}")),
        }
    }
    assert_eq!(failures, [""; 0]);
}
