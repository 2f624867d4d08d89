name: log-append-time
about: On a topic where the broker stamps each record, the reader is given the broker's time.
suites: [records, upgrade]
depends-on: [broker]
requires: [timestamps]
topics:
  events: { config: { message.timestamp.type: LogAppendTime } }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { records: 20, age: 30m }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
