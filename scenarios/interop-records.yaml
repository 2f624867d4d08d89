name: interop-records
about: Another client reads the headers and timestamps that this one writes.
suites: [interop, rolling-deploy]
depends-on: [broker, config]
roles: [peer]
requires: [headers, timestamps]
topics:
  events: { partitions: 2 }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { records: 10, age: 30m, headers: { trace-id: 4bf92f35, city: Zürich, blank: "" } }
  - join: { member: reader, as: peer }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
