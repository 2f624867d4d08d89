name: dead-bootstrap
about: Clients start although some of their bootstrap addresses refuse connections.
suites: [lifecycle, upgrade]
topics:
  orders: {}
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - dead-bootstrap
  - produce: { records: 5 }
  - join: { member: reader }
  - consume: { member: reader }
  - close
checks: [no-loss, no-duplicates, in-order]
