name: write-creates-topic
about: A producer writes to a topic that the broker creates on its first request.
suites: [producing, upgrade]
depends-on: [broker]
requires-of-broker: [auto-creation]
topics:
  orders: { absent: true }
settings:
  producer: { acks: all, allow.auto.create.topics: true }
prefer:
  producer: { linger.ms: 5 }
within: 10s
steps:
  - produce: { records: 5 }
  - close
checks: [no-loss, no-duplicates, in-order]
