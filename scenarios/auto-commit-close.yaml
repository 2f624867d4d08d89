name: auto-commit-close
about: A member that closes commits what it has read, and the next one reads none of it again.
suites: [commits, upgrade]
depends-on: [config]
topics:
  orders: { partitions: 2 }
settings:
  # The timer never fires.
  consumer: { enable.auto.commit: true, auto.commit.interval.ms: 60000 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 20 }
  - join: { member: first }
  - consume: { member: first }
  - leave: { member: first, remove: true }
  - seed: { records: 6 }
  - join: { member: second }
  - consume: { member: second }
checks: [auto-commits, committed-offsets, no-loss]
