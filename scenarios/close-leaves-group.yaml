name: close-leaves-group
about: A producer and a member close in time, and the member is then out of its group.
suites: [lifecycle, upgrade]
depends-on: [broker, config, security]
topics:
  orders: { partitions: 2 }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - produce: { records: 10 }
  - join: { member: reader }
  - consume: { member: reader }
  - close
checks: [leaves-on-close, no-loss]
