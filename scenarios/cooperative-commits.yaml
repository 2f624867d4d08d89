name: cooperative-commits
about: A member that commits while a cooperative rebalance is under way keeps the partitions that are not moved.
suites: [commits, upgrade]
requires: [cooperative, assignment]
topics:
  orders: { partitions: 6 }
settings:
  consumer: { partition.assignment.strategy: cooperative-sticky }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 15s
steps:
  - traffic: { rate: 120 }
  # The group waits for the slower heartbeat, and meanwhile the other member reads and commits.
  - join: { member: quick, commit-each-poll: true, settings: { heartbeat.interval.ms: 100 } }
  - balanced
  - join: { member: slow, commit-each-poll: true, settings: { heartbeat.interval.ms: 1000 } }
  - balanced
  - consume: { until: fresh }
  - join: { member: third, commit-each-poll: true }
  - balanced
  - stop-traffic
  - consume
checks: [no-needless-revocation, no-loss, one-owner]
