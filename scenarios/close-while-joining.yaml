name: close-while-joining
about: A member that is closed as soon as it is created closes in time.
suites: [lifecycle, upgrade]
topics:
  orders: {}
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - join: { member: reader }
  - requested: { api: FindCoordinator, or-after: 1s }
  - close
