name: auto-commit-rebalance
about: A member commits what it has read before it gives up a partition, so the next owner neither repeats nor skips.
suites: [commits, upgrade]
depends-on: [config]
topics:
  orders: { partitions: 2 }
settings:
  # The timer never fires.
  consumer: { enable.auto.commit: true, auto.commit.interval.ms: 60000 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 10s
steps:
  - seed: { records: 20 }
  - join: { member: first }
  - consume: { member: first }
  - join: { member: second }
  - balanced
  - seed: { records: 6 }
  - consume
  - close
checks: [no-loss, no-duplicates]
