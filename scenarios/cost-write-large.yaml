name: cost-write-large
about: How fast the client writes large records, and what each costs.
suites: [cost]
depends-on: [security]
params: { size: 100KB }
topics:
  orders: { partitions: 4 }
within: 10s
steps:
  - measure: { load: write, size: $size }
