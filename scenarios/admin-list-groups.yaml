name: admin-list-groups
about: Groups that have committed offsets are listed.
suites: [admin]
depends-on: [broker]
topics:
  orders: {}
within: 10s
steps:
  - set-offsets: { group: billing, offset: 0 }
  - set-offsets: { group: shipping, offset: 0 }
  - admin: { call: list-groups }
