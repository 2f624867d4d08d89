name: cost-transactions
about: How long a transaction of one record takes, and what it costs.
suites: [cost]
requires: [transactions]
topics:
  orders: { partitions: 1 }
within: 10s
steps:
  - measure: { load: transact }
