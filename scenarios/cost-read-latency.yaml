name: cost-read-latency
about: How long a single record takes to reach a waiting member, and what it costs.
suites: [cost]
params: { size: 100 }
topics:
  orders: { partitions: 1 }
within: 10s
steps:
  - measure: { load: read-singly, size: $size }
