name: transactions
about: The client commits and aborts transactions, and the broker holds each record with that outcome.
suites: [delivery, upgrade]
depends-on: [broker]
requires: [transactions]
topics:
  payments: { partitions: 2 }
settings:
  producer: { transactional.id: "{cell}payments", enable.idempotence: true, acks: all }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { records: 10, transaction: commit }
  - produce: { records: 10, transaction: abort }
  - produce: { records: 10, transaction: commit }
checks: [no-loss, no-duplicates, in-order]
