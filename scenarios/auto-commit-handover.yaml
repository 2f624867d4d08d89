name: auto-commit-handover
about: A rebalance in the middle of a backlog commits nothing that the library has only fetched.
suites: [commits, upgrade]
topics:
  orders: { partitions: 2 }
settings:
  consumer: { enable.auto.commit: true, auto.commit.interval.ms: 60000 }
prefer:
  consumer: { max.poll.records: 10, fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 10s
steps:
  - seed: { records: 400 }
  - join: { member: first, pace: 5ms }
  - consume: { records: 20 }
  - join: { member: second }
  - balanced
  - leave: { member: first, remove: true }
  - seed: { records: 4 }
  - consume
checks: [no-loss, in-order]
