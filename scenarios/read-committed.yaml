name: read-committed
about: A member that reads only committed records gets all of those, and none that was aborted.
suites: [delivery, upgrade]
depends-on: [broker]
requires: [read-committed]
requires-of-broker: [transactions]
topics:
  payments: { partitions: 2 }
settings:
  consumer: { isolation.level: read_committed }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 10, transaction: commit }
  - seed: { records: 10, transaction: abort }
  - seed: { records: 10, transaction: commit }
  - seed: { records: 4 }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-aborted-reads, no-loss, no-duplicates, in-order]
