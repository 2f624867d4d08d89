name: member-crash
about: When a member is killed, another takes its partitions over once its session ends, and nothing is lost.
suites: [groups, faults, upgrade]
topics:
  orders: { partitions: 4 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200, session.timeout.ms: 6000 }
steps:
  - traffic: { rate: 100 }
  - join: { members: [doomed, survivor], commit-each-poll: true }
  - balanced
  - consume: { until: fresh }
  - kill-member: { member: doomed }
  - balanced
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
checks: [no-loss, in-order, one-owner, committed-offsets]
