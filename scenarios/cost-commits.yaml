name: cost-commits
about: How long each record takes when the member commits after it, and what that costs.
suites: [cost]
topics:
  orders: { partitions: 1 }
# A library that commits over the connection of its Fetch waits that out, or not, by chance.
prefer:
  consumer: { fetch.max.wait.ms: 10 }
within: 10s
steps:
  - measure: { load: commit }
