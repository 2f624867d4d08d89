name: two-topics
about: A member of two topics reads and commits each partition under its own topic.
suites: [consuming, upgrade]
topics:
  orders: { partitions: 2 }
  payments: { partitions: 3 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 10s
steps:
  - seed: { topic: orders, records: 10 }
  - seed: { topic: payments, records: 30 }
  - join: { member: first }
  - consume: { member: first }
  - commit: { member: first }
  - join: { member: second }
  - balanced
  - seed: { topic: orders, records: 4 }
  - seed: { topic: payments, records: 6 }
  - consume
checks: [committed-offsets, one-owner, no-loss, no-duplicates]
