name: admin-list-group-offsets
about: A group's offsets are the broker's, also where it has none.
suites: [admin]
depends-on: [broker]
topics:
  orders: { partitions: 2 }
within: 10s
steps:
  - seed: { records: 20 }
  - admin: { call: list-group-offsets }
  - set-offsets: { offset: 7 }
  - admin: { call: list-group-offsets }
