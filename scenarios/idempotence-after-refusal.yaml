name: idempotence-after-refusal
about: After the broker has refused one of its records, an idempotent producer writes on.
suites: [delivery, upgrade]
requires: [idempotence]
requires-of-broker: [idempotence]
topics:
  orders: { config: { max.message.bytes: 20000 } }
settings:
  producer: { enable.idempotence: true, acks: all }
prefer:
  producer: { linger.ms: 5, retry.backoff.ms: 20 }
within: 10s
steps:
  - produce: { records: 5 }
  - produce: { size: 30KB, expect: refused }
  - produce: { records: 5 }
  - close
checks: [no-loss, no-duplicates, in-order]
