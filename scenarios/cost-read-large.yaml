name: cost-read-large
about: How fast the client reads a backlog of large records, and what each costs.
suites: [cost]
params: { size: 100KB }
topics:
  orders: { partitions: 1 }
within: 10s
steps:
  - measure: { load: read, size: $size }
