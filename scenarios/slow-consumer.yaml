name: slow-consumer
about: A member that stops polling for longer than it may comes back into the group, and nothing is lost.
suites: [groups, faults, upgrade]
params: { stall: 8s }
topics:
  orders: { partitions: 4 }
prefer:
  consumer:
    { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200, session.timeout.ms: 6000, max.poll.interval.ms: 6000 }
within: 30s
steps:
  - traffic: { rate: 100 }
  - join: { members: [slow, steady], commit-each-poll: true }
  - balanced
  - consume: { until: fresh }
  - stall-member: { member: slow, for: $stall }
  - balanced
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
checks: [no-loss, in-order, committed-offsets]
