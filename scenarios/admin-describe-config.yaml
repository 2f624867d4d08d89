name: admin-describe-config
about: A topic's config is the broker's.
suites: [admin]
depends-on: [broker]
requires: [describe-config]
topics:
  orders: { config: { retention.ms: 7200000, max.message.bytes: 500000 } }
within: 10s
steps:
  - admin: { call: describe-config }
