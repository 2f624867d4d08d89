name: timestamps
about: The time that the application gives a record is stored, and is delivered with it.
suites: [records, upgrade]
depends-on: [broker]
requires: [timestamps]
topics:
  events: { config: { message.timestamp.type: CreateTime } }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { records: 20, age: 30m }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
