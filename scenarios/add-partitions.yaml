name: add-partitions
about: A running member finds the partitions that are added to its topic, and reads them from their start.
suites: [groups, upgrade]
requires-of-broker: [add-partitions]
topics:
  orders: { partitions: 2 }
settings:
  # Libraries look for new partitions every five minutes, or longer.
  consumer: { metadata.max.age.ms: 1000 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
steps:
  - seed: { records: 20 }
  - join: { member: reader }
  - consume: { until: end }
  - add-partitions: { total: 4 }
  - seed: { records: 40 }
  - balanced
  - consume: { until: end }
checks: [no-loss, in-order, one-owner]
