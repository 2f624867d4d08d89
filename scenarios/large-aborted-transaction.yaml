name: large-aborted-transaction
about: A member that reads only committed records gets past whole fetches that hold nothing for it.
suites: [delivery, upgrade]
requires: [read-committed]
requires-of-broker: [transactions]
topics:
  payments: {}
settings:
  consumer: { isolation.level: read_committed, max.partition.fetch.bytes: 20000 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 5, transaction: commit }
  - seed: { records: 40, size: 4KB, batch: 4, transaction: abort }
  - seed: { records: 5, transaction: commit }
  - join: { member: reader }
  - consume: { member: reader }
checks: [no-aborted-reads, no-loss, no-duplicates, in-order]
