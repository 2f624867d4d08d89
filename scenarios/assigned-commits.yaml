name: assigned-commits
about: A consumer that assigns itself partitions commits what it has read, on the timer and at its close.
suites: [commits, upgrade]
topics:
  orders: { partitions: 2 }
settings:
  consumer: { enable.auto.commit: true, auto.commit.interval.ms: 200 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 20 }
  - join: { member: reader, without-group: true, commits-to-group: true }
  - consume: { member: reader }
  - auto-committed: { member: reader }
  - seed: { records: 10 }
  - consume: { member: reader }
  - close
checks: [auto-commits, no-loss, no-duplicates]
