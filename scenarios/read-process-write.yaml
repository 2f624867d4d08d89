name: read-process-write
about: The offsets that a transaction holds are committed with it, and not when it aborts.
suites: [exactly-once, upgrade]
depends-on: [broker]
requires: [transactions, transactional-offsets]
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
  - produce: { topic: payments, records: 10, transaction: commit, offsets-of: worker }
  - seed: { topic: orders, records: 6 }
  - consume: { member: worker }
  - produce: { topic: payments, records: 6, transaction: abort, offsets-of: worker }
  - close
checks: [no-loss, no-duplicate-writes, committed-offsets]
