name: no-client-certificate
about: A client without a certificate is turned away under mutual TLS, and tells the application.
suites: [security, upgrade]
depends-on: [security]
topics:
  orders: {}
prefer:
  producer: { linger.ms: 5 }
steps:
  # With everything right it gets in, so that the refusal can have only one cause.
  - produce: { records: 1 }
  - refused: { because: no-client-certificate, within: 30s }
checks: [no-loss]
