name: pattern
about: A member that subscribes by a pattern reads the topics that fit it, and no other.
suites: [consuming, upgrade]
topics:
  orders-eu: {}
  orders-us: {}
  payments: {}
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { topic: payments, records: 5 }
  - seed: { topic: orders-eu, records: 5 }
  - seed: { topic: orders-us, records: 5 }
  - join: { member: reader, pattern: orders-.* }
  - consume: { member: reader }
  - close
checks: [no-loss, no-duplicates]
