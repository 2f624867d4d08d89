name: member-starts-early
about: A member that starts just before its broker is up reads once it is.
suites: [lifecycle, upgrade]
topics:
  orders: {}
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 5 }
  - dead-bootstrap: { for: 500ms }
  - join: { member: reader }
  - consume: { member: reader }
  - close
checks: [no-loss, no-duplicates, in-order]
