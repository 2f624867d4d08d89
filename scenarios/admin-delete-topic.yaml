name: admin-delete-topic
about: A topic is deleted, and deleting one that does not exist is refused.
suites: [admin]
depends-on: [broker]
requires-of-broker: [delete-topic]
topics:
  orders: {}
  refunds: { absent: true }
within: 10s
steps:
  - admin: { call: delete-topic, topic: orders }
  - admin: { call: delete-topic, topic: refunds, expect: refused }
