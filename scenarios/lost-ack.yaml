name: lost-ack
about: When the reply to a write is lost, an idempotent producer sends it again and the log holds it once.
suites: [delivery, faults, upgrade]
requires: [idempotence]
topics:
  payments: {}
settings:
  producer: { enable.idempotence: true, acks: all }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { records: 10 }
  - lose-reply: { api: Produce, times: 1 }
  - produce: { records: 10 }
  - heal
  - produce: { records: 10 }
checks: [no-loss, no-duplicates, in-order]
