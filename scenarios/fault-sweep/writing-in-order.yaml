about: A producer with one request in flight keeps its order
topics:
  orders: { partitions: 2 }
settings:
  producer: { acks: all, enable.idempotence: false, max.in.flight.requests.per.connection: 1, retries: 5 }
prefer:
  producer: { linger.ms: 5, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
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
