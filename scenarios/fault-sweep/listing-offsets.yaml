about: An admin client gives the broker's offsets
# Libraries crash when an admin call meets a fault, and a crash makes every neighbour run again.
own-process: true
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
