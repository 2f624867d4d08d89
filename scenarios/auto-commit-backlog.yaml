name: auto-commit-backlog
about: While a member works through a backlog, neither the timer nor the close commits what the library has only fetched.
suites: [commits, upgrade]
depends-on: [config]
topics:
  orders: {}
settings:
  consumer: { enable.auto.commit: true, auto.commit.interval.ms: 200 }
prefer:
  consumer: { max.poll.records: 10, fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 1000 }
  - join: { member: first, pace: 5ms }
  - consume: { records: 20 }
  - auto-committed: { member: first, partly: true }
  - requested: { api: OffsetCommit, or-after: 1s }
  - auto-committed: { member: first, partly: true }
  - leave: { member: first, remove: true }
  - seed: { records: 5 }
  - join: { member: second }
  - consume: { member: second }
checks: [auto-commits, no-loss]
