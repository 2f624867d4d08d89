about: A transaction that is aborted stays aborted, and the next one commits
requires: [transactions]
requires-of-broker: [transactions]
topics:
  payments: { partitions: 2 }
settings:
  producer: { transactional.id: "{cell}payments", enable.idempotence: true, acks: all }
prefer:
  producer: { linger.ms: 5, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
within: 10s
steps:
  - inject
  - produce: { records: 6, transaction: abort }
  - heal
  - produce: { records: 4, transaction: commit }
  - close
checks: [no-loss, no-duplicates, in-order]
