name: pattern-new-topic
about: A member that subscribes by a pattern finds a topic that is created later.
suites: [consuming, upgrade]
requires: [pattern-discovery]
topics:
  orders-eu: {}
  orders-us: { absent: true }
settings:
  consumer: { metadata.max.age.ms: 1000 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 10s
steps:
  - seed: { topic: orders-eu, records: 5 }
  - join: { member: reader, pattern: orders-.* }
  - consume: { member: reader }
  - create-topic: { topic: orders-us }
  - seed: { topic: orders-us, records: 5 }
  - consume: { member: reader }
checks: [no-loss]
