name: auto-commit-timer
about: Automatic commits catch up with what a member has read, while it runs.
suites: [commits, upgrade]
depends-on: [config]
topics:
  orders: { partitions: 2 }
settings:
  consumer: { enable.auto.commit: true, auto.commit.interval.ms: 200 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 20 }
  - join: { member: reader }
  - consume: { member: reader }
  - auto-committed: { member: reader, within: 5s }
  - seed: { records: 10 }
  - consume: { member: reader }
  - auto-committed: { member: reader, within: 5s }
  - close
checks: [auto-commits, no-loss, no-duplicates]
