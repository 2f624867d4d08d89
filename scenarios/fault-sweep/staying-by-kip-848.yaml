about: A member of a KIP-848 group stays in it or joins it again, and reads on
requires: [consumer-protocol]
requires-of-broker: [consumer-protocol]
topics:
  orders: { partitions: 2 }
settings:
  consumer: { group.protocol: consumer }
prefer:
  consumer: { fetch.max.wait.ms: 100, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
within: 10s
steps:
  - seed: { records: 10 }
  - join: { member: reader, commit-each-poll: true }
  - consume
  - inject
  - heal
  - requested: { api: ConsumerGroupHeartbeat, times: 2, or-after: 1s }
  - balanced
  - seed: { records: 10 }
  - consume
  - close
checks: [committed-offsets, no-loss, as-promised]
