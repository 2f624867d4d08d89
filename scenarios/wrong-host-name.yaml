name: wrong-host-name
about: The client refuses a properly signed certificate that is for another host.
suites: [security, upgrade]
depends-on: [security]
topics:
  orders: {}
prefer:
  producer: { linger.ms: 5 }
steps:
  # With everything right it gets in, so that the refusal can have only one cause.
  - produce: { records: 1 }
  - refused: { because: wrong-host-name, within: 30s }
checks: [no-loss]
