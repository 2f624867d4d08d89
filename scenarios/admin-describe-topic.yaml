name: admin-describe-topic
about: A topic's partitions, leaders and replicas are the broker's.
suites: [admin]
depends-on: [broker]
topics:
  orders: { partitions: 3 }
within: 10s
steps:
  - admin: { call: describe-topic }
  - close
