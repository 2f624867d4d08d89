name: cost-reopen-member
about: How long a member takes to start and to close, and what it leaves behind.
suites: [cost]
topics:
  orders: { partitions: 1 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 30s
steps:
  - measure: { load: reopen-member }
