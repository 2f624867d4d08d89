name: denied-acl
about: A write that the user has no right to is denied, and the client tells the application.
suites: [security, upgrade]
depends-on: [security]
topics:
  orders: {}
prefer:
  producer: { linger.ms: 5 }
steps:
  # With everything right it gets in, so that the refusal can have only one cause.
  - produce: { records: 1 }
  - refused: { because: no-write-right, within: 30s }
checks: [no-loss]
