name: encrypted-key
about: The client presents a certificate whose key is protected by a password.
suites: [security, upgrade]
depends-on: [security]
requires: [encrypted-key]
topics:
  orders: {}
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { records: 10 }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates]
