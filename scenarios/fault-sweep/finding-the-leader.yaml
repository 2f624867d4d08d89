about: A producer whose leader has moved finds it and loses nothing
topics:
  orders: { partitions: 2 }
prefer:
  producer: { acks: all, linger.ms: 5, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
within: 10s
steps:
  - produce: { records: 4 }
  - reply-error: { api: Produce, error: NOT_LEADER_OR_FOLLOWER, times: 1, where-possible: true }
  - inject
  # Several batches for each partition, so that some wait behind the one that fails.
  - produce: { records: 60, size: 2KB }
  - heal
  - produce: { records: 4 }
  - close
checks: [no-loss, as-promised]
