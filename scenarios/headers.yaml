name: headers
about: Headers arrive as sent.
suites: [core, upgrade]
depends-on: [broker]
requires: [headers]
topics:
  events: {}
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { records: 10, headers: { trace-id: 4bf92f35, city: Zürich, blank: "" } }
  - produce: { records: 2 }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
