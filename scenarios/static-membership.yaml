name: static-membership
about: A member joins under its instance id, and after a restart takes its partitions back without a rebalance.
suites: [groups, upgrade]
depends-on: [broker]
requires: [static-membership]
topics:
  orders: { partitions: 4 }
settings:
  consumer: { group.instance.id: "{member}", session.timeout.ms: 10000 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
steps:
  - traffic
  - join: { member: first, commit-each-poll: true }
  - balanced
  # The member that restarts is not the group's leader, which may rightly ask for a rebalance when it comes back.
  # It commits only what it has read; close-with-backlog tries a close under automatic commits.
  - join: { member: second, commit-each-poll: true }
  - balanced
  - consume: { until: fresh }
  - leave: { member: second }
  - join: { member: second }
  - balanced
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
checks: [no-loss, in-order, one-owner, no-restart-rebalance]
