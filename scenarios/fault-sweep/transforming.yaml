about: A transaction commits its records and its offsets together
requires: [transactions]
requires-of-broker: [transactions]
topics:
  orders: {}
  payments: {}
settings:
  producer: { transactional.id: "{cell}payments", enable.idempotence: true, acks: all }
prefer:
  producer: { linger.ms: 5, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
  consumer:
    fetch.max.wait.ms: 100
    heartbeat.interval.ms: 200
    session.timeout.ms: 6000
    retry.backoff.ms: 20
    reconnect.backoff.ms: 20
    fetch.error.backoff.ms: 20
within: 10s
steps:
  - seed: { topic: orders, records: 5 }
  - produce: { topic: payments, transaction: commit }
  - join: { member: worker, topics: [orders], commits-through: producer }
  - consume
  - inject
  - produce: { topic: payments, records: 5, transaction: commit, offsets-of: worker }
  - heal
checks: [no-loss, no-duplicate-writes]
