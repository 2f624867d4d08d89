name: admin-describe-group
about: A group's state, members and their partitions are the broker's.
suites: [admin]
depends-on: [broker]
topics:
  orders: { partitions: 3 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 10s
steps:
  - join: { members: [first, second] }
  - balanced
  - admin: { call: describe-group }
