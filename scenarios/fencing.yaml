name: fencing
about: Once a new producer has taken its transactional id, the old one cannot commit, and is told so.
suites: [exactly-once, upgrade]
depends-on: [broker]
requires: [transactions]
topics:
  payments: {}
settings:
  producer: { transactional.id: "{cell}payments", enable.idempotence: true, acks: all }
prefer:
  producer: { linger.ms: 5 }
within: 10s
steps:
  - produce: { producer: old, records: 5, transaction: open }
  - produce: { producer: new, records: 5, transaction: commit }
  - end-transaction: { producer: old, expect: refused }
  - produce: { producer: new, records: 5, transaction: commit }
  - close: { producer: new }
checks: [no-loss, no-duplicates, in-order]
