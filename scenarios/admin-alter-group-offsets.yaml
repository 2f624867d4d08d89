name: admin-alter-group-offsets
about: A group's offsets are set, and that is refused while it has a member.
suites: [admin]
depends-on: [broker]
topics:
  orders: { partitions: 2 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 20 }
  - admin: { call: alter-group-offsets, offset: 4 }
  - join: { member: reader }
  - consume: { member: reader }
  - admin: { call: alter-group-offsets, offset: 1, expect: refused }
checks: [committed-offsets]
