name: transaction-markers
about: A member with its usual settings reads a topic that others write in transactions, and is never given a marker as a record.
suites: [delivery, upgrade]
requires-of-broker: [transactions]
topics:
  payments: {}
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 5, transaction: commit }
  - seed: { records: 5, transaction: abort }
  - seed: { records: 5 }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
