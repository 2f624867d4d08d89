name: idempotence
about: An idempotent producer's records are stored once, in order, under a producer id.
suites: [delivery, upgrade]
depends-on: [broker]
requires: [idempotence]
topics:
  payments: { partitions: 2 }
settings:
  producer: { enable.idempotence: true, acks: all }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { records: 200, batch: 50 }
checks: [no-loss, no-duplicates, in-order]
