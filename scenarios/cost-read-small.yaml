name: cost-read-small
about: How fast the client reads a backlog of small records, and what each costs.
suites: [cost]
depends-on: [config]
params: { size: 100 }
topics:
  orders: { partitions: 1 }
within: 10s
steps:
  - measure: { load: read, size: $size }
