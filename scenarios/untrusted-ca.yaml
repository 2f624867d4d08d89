name: untrusted-ca
about: The client refuses a broker whose certificate is from an authority that it does not trust.
suites: [security, upgrade]
depends-on: [security]
topics:
  orders: {}
prefer:
  producer: { linger.ms: 5 }
steps:
  # With everything right it gets in, so that the refusal can have only one cause.
  - produce: { records: 1 }
  - refused: { because: untrusted-ca, within: 30s }
checks: [no-loss]
