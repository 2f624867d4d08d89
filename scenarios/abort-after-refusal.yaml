name: abort-after-refusal
about: After the broker has refused one of its records, a transaction aborts and the next one commits.
suites: [exactly-once, upgrade]
requires: [transactions]
topics:
  payments: { config: { max.message.bytes: 20000 } }
settings:
  producer: { transactional.id: "{cell}payments", enable.idempotence: true, acks: all }
prefer:
  producer: { linger.ms: 5 }
within: 10s
steps:
  - produce: { records: 5, transaction: open }
  - produce: { size: 30KB, transaction: open, expect: refused }
  - end-transaction: { abort: true }
  - produce: { records: 5, transaction: commit }
  - close
checks: [no-loss, no-duplicates, in-order]
