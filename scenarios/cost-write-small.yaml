name: cost-write-small
about: How fast the client writes small records, and what each costs.
suites: [cost]
depends-on: [config]
params: { size: 100 }
topics:
  orders: { partitions: 4 }
within: 10s
steps:
  - measure: { load: write, size: $size, keyed: true }
