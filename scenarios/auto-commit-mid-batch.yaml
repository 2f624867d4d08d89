name: auto-commit-mid-batch
about: A member that closes in the middle of what it has fetched commits the part that it has read.
suites: [commits, upgrade]
topics:
  orders: {}
settings:
  # The timer never fires.
  consumer: { enable.auto.commit: true, auto.commit.interval.ms: 60000 }
prefer:
  consumer: { max.poll.records: 10, fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 1000 }
  - join: { member: reader, pace: 10ms }
  - consume: { records: 20 }
  - leave: { member: reader }
checks: [auto-commits]
