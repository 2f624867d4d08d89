//! Faults as scenario steps, and the checks on what they really do to a client.

use kmatrix::model::report::Verdict;

use crate::support::{run, run_with};

const LOST_REPLY: &str = "
name: careless
topics: { orders: {} }
settings: { producer: { enable.idempotence: false, acks: all } }
steps: [produce, { lose-reply: { api: Produce, times: 1 } }, produce, heal]
checks: [no-duplicate-writes]";

const NEVER_FIRES: &str = "
name: idle
topics: { orders: {} }
steps: [{ cut: { api: JoinGroup } }, produce]";

const TURNED_AWAY: &str = "
name: turned-away
topics: { orders: {} }
steps:
  - reply-error: { api: Produce, error: NOT_LEADER_OR_FOLLOWER, times: 2 }
  - produce: { records: 5 }
  - heal
  - black-hole: { api: Fetch, times: 1 }
  - join: { member: reader }
  - heal
  - consume: { until: end }
checks: [no-loss, no-duplicates, in-order]";

const FROZEN: &str = "
name: frozen
topics: { orders: { partitions: 2 } }
settings: { consumer: { session.timeout.ms: 6000, heartbeat.interval.ms: 200 } }
steps:
  - traffic
  - join: { members: [sleeper, awake], commit-each-poll: true }
  - balanced
  - consume: { until: fresh }
  - freeze-member: { member: sleeper }
  - balanced
  - consume: { until: fresh }
  - thaw-member: { member: sleeper }
  - balanced
  - stop-traffic
checks: [no-loss, { max-stall: 2s }]";

#[test]
#[ignore = "needs real brokers"]
fn wire_and_member_faults_fire_and_their_damage_is_found() {
    let files = [("a.yaml", LOST_REPLY), ("b.yaml", NEVER_FIRES), ("c.yaml", TURNED_AWAY), ("d.yaml", FROZEN)];
    let matrix = "{ brokers: [3.9], clients: [rdkafka], scenarios: [faults, groups, records, ./a.yaml, ./b.yaml, ./c.yaml, ./d.yaml],
        exclude: [{ scenario: close-with-backlog }] }";
    let run = run_with(matrix, &files, &[]);
    run.assert_says("careless", Verdict::Fail, &["more than once", "not idempotent"]);
    run.assert_says("idle", Verdict::Error, &["never fired"]);
    run.assert_says("frozen", Verdict::Fail, &["longest stall", "allows 2s"]);
    assert!(run.cell("frozen").detail.figures["max_stall_ms"] > 4000.0);
    let others = ["careless", "idle", "frozen", "consumer-protocol", "old-message-format"];
    for cell in run.report.cells.iter().filter(|cell| !others.contains(&cell.scenario.as_str())) {
        run.assert(&cell.scenario, Verdict::Pass);
    }
    run.assert_says("consumer-protocol", Verdict::Fail, &["KIP-848", "no error"]);
    run.assert("old-message-format", Verdict::Unsupported);
}

#[test]
#[ignore = "needs real brokers"]
fn a_client_works_on_through_the_loss_of_a_node_and_an_upgrade() {
    let run = run("{ brokers: [2.7], clients: [rdkafka], scenarios: [leader-failover, rolling-upgrade] }");
    run.assert("leader-failover", Verdict::Pass);
    let timeline = &run.assert("rolling-upgrade", Verdict::Pass).detail.timeline;
    assert_eq!(timeline.iter().filter(|moment| moment.text.contains("started as 2.8.2")).count(), 3);
}
