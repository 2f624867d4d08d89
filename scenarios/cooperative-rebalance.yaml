name: cooperative-rebalance
about: Members hand partitions over under traffic without giving up those that they keep, and nothing is lost.
suites: [groups, upgrade]
requires: [cooperative, assignment]
topics:
  orders: { partitions: 6 }
settings:
  consumer: { partition.assignment.strategy: cooperative-sticky }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
steps:
  - traffic
  # The member that will leave commits only what it has read; close-with-backlog tries a close under automatic commits.
  - join: { member: first, commit-each-poll: true }
  - balanced
  - consume: { until: fresh }
  # One at a time, as a second change may rightly undo the first.
  - join: { member: second }
  - balanced
  - join: { member: third }
  - balanced
  - consume: { until: fresh }
  - leave: { member: first, remove: true }
  - balanced
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
checks: [no-loss, in-order, one-owner, committed-offsets, no-needless-revocation]
