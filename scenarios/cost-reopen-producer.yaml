name: cost-reopen-producer
about: How long a producer takes to start and to close, and what it leaves behind.
suites: [cost]
topics:
  orders: { partitions: 1 }
within: 30s
steps:
  - measure: { load: reopen-producer }
