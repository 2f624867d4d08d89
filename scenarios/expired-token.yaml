name: expired-token
about: A client with an expired token is turned away, and tells the application.
suites: [security, upgrade]
depends-on: [security]
topics:
  orders: {}
prefer:
  producer: { linger.ms: 5 }
steps:
  # With everything right it gets in, so that the refusal can have only one cause.
  - produce: { records: 1 }
  - refused: { because: expired-token, within: 30s }
checks: [no-loss]
