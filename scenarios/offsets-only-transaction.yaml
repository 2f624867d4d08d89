name: offsets-only-transaction
about: A transaction that holds offsets and no record commits them, as when a filter lets nothing through.
suites: [exactly-once, upgrade]
requires: [transactions, transactional-offsets]
requires-of-broker: [transactions]
topics:
  orders: { partitions: 2 }
  payments: {}
settings:
  producer: { transactional.id: "{cell}payments", enable.idempotence: true, acks: all }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { topic: orders, records: 10 }
  - produce: { topic: payments, transaction: commit }
  - join: { member: worker, topics: [orders], commits-through: producer }
  - consume: { member: worker }
  - produce: { topic: payments, records: 0, transaction: commit, offsets-of: worker }
  - close
checks: [no-loss, committed-offsets]
