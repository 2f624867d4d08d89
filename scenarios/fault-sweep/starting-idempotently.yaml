about: A new idempotent producer gets its first records stored
requires: [idempotence]
requires-of-broker: [idempotence]
topics:
  orders: { partitions: 2 }
settings:
  producer: { enable.idempotence: true, acks: all }
prefer:
  producer: { linger.ms: 5, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
within: 10s
steps:
  - inject
  - produce: { records: 10 }
  - heal
  - close
checks: [no-loss, as-promised]
