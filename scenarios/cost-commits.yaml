name: cost-commits
about: How long each record takes when the member commits after it, and what that costs.
suites: [cost]
topics:
  orders: { partitions: 1 }
within: 10s
steps:
  - measure: { load: commit }
