name: admin-list-topics
about: The topics that exist are listed, and no other.
suites: [admin]
depends-on: [broker]
topics:
  orders: {}
  payments: {}
  refunds: { absent: true }
within: 10s
steps:
  - admin: { call: list-topics }
