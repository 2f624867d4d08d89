name: admin-create-topic
about: A topic is created as it was asked for, and a second creation is refused.
suites: [admin]
depends-on: [broker, security]
requires: [create-topic]
topics:
  orders: { absent: true, partitions: 3, config: { retention.ms: 7200000 } }
within: 10s
steps:
  - admin: { call: create-topic }
  - admin: { call: create-topic, expect: refused }
  - close
