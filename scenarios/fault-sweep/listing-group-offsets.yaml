about: An admin client gives a group's offsets
# Libraries crash when an admin call meets a fault, and a crash makes every neighbour run again.
own-process: true
topics:
  orders: { partitions: 2 }
prefer:
  producer: { linger.ms: 5, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
within: 10s
steps:
  - set-offsets: { offset: 3 }
  - inject
  - admin: { call: list-group-offsets }
  - heal
  - close
