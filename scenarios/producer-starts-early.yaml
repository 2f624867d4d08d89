name: producer-starts-early
about: A producer that starts just before its broker is up writes once it is.
suites: [lifecycle, upgrade]
topics:
  orders: {}
prefer:
  producer: { linger.ms: 5 }
within: 10s
steps:
  - dead-bootstrap: { for: 500ms }
  - produce: { records: 5 }
  - close
checks: [no-loss, no-duplicates, in-order]
