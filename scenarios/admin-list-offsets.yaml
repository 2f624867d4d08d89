name: admin-list-offsets
about: The start and the end of each partition are the broker's.
suites: [admin]
depends-on: [broker]
topics:
  orders: { partitions: 3 }
within: 10s
steps:
  - seed: { records: 20 }
  - admin: { call: list-offsets }
