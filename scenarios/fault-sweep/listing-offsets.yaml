about: An admin client gives the broker's offsets
topics:
  orders: { partitions: 2 }
prefer:
  producer: { linger.ms: 5, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
within: 10s
steps:
  - seed: { records: 10 }
  - inject
  - admin: { call: list-offsets }
  - heal
  - close
