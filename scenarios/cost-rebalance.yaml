name: cost-rebalance
about: How long it takes until a second member has its share.
suites: [cost]
topics:
  orders: { partitions: 2 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 30s
steps:
  - measure: { load: rebalance }
