name: no-auto-commit
about: With automatic commits off, nothing is committed on a timer or at the close.
suites: [commits, upgrade]
topics:
  orders: {}
settings:
  consumer: { enable.auto.commit: false }
prefer:
  consumer: { fetch.max.wait.ms: 200, auto.commit.interval.ms: 100 }
within: 10s
steps:
  - seed: { records: 20 }
  - join: { member: first }
  - consume: { member: first, records: 5 }
  - commit: { member: first }
  - requested: { api: OffsetCommit, or-after: 500ms }
  - leave: { member: first, remove: true }
  - seed: { records: 5 }
  - join: { member: second }
  - consume: { member: second }
checks: [committed-offsets, no-loss, no-duplicates]
