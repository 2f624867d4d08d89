name: group-join
about: Members join, together own every partition exactly once, and read.
suites: [core, upgrade]
params: { partitions: 6 }
topics:
  orders: { partitions: $partitions }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
steps:
  - join: { members: [first, second, third] }
  - balanced
  - seed: { records: 120 }
  - consume: { until: end }
checks: [one-owner, no-loss, no-duplicates, in-order]
