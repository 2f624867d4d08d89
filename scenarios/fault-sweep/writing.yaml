about: A producer writes on, and loses nothing
depends-on: [config]
topics:
  orders: { partitions: 2 }
prefer:
  producer: { acks: all, linger.ms: 5, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
within: 10s
steps:
  - produce: { records: 4 }
  - inject
  # Several batches for each partition, so that some wait behind the one that fails.
  - produce: { records: 60, size: 2KB }
  - heal
  - produce: { records: 4 }
  - close
checks: [no-loss, as-promised]
