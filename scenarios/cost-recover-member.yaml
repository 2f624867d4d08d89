name: cost-recover-member
about: How long a member takes to read again after its connection is cut.
suites: [cost]
topics:
  orders: { partitions: 1 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 30s
steps:
  - measure: { load: recover-member }
