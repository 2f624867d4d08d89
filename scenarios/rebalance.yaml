name: rebalance
about: Members join and leave under traffic, and nothing is lost.
suites: [core, upgrade]
depends-on: [broker, config, security]
params: { partitions: 4, rate: 200 }
topics:
  orders: { partitions: $partitions }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
steps:
  - traffic: { rate: $rate }
  # The member that will leave commits only what it has read; close-with-backlog tries a close under automatic commits.
  - join: { member: first, commit-each-poll: true }
  - consume: { until: fresh }
  - join: { member: second }
  - balanced
  - consume: { until: fresh }
  - leave: { member: first, remove: true }
  - balanced
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
# A rebalance may deliver a record again, so duplicates are allowed.
checks: [no-loss, in-order, one-owner, committed-offsets]
