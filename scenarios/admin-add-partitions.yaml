name: admin-add-partitions
about: A topic grows to the number that was asked for, and cannot shrink.
suites: [admin]
depends-on: [broker]
requires: [add-partitions]
topics:
  orders: { partitions: 2 }
within: 10s
steps:
  - admin: { call: add-partitions, total: 5 }
  - admin: { call: add-partitions, total: 3, expect: refused }
