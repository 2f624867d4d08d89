name: cost-write-latency
about: How long a single record takes to be acknowledged, and what it costs.
suites: [cost]
params: { size: 100 }
topics:
  orders: { partitions: 1 }
within: 10s
steps:
  - measure: { load: write-singly, size: $size }
