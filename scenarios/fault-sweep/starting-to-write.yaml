about: A new producer gets its first records stored
depends-on: [security]
topics:
  orders: { partitions: 2 }
prefer:
  producer: { acks: all, linger.ms: 5, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
within: 10s
steps:
  - inject
  - produce: { records: 10 }
  - heal
  - close
checks: [no-loss, as-promised]
