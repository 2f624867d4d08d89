name: admin-delete-records
about: The start of each partition moves to the offset that was asked for, and not past the end.
suites: [admin]
depends-on: [broker]
requires: [delete-records]
topics:
  orders: { partitions: 2 }
within: 10s
steps:
  - seed: { records: 20 }
  # An admin client may need to have heard of the topic.
  - admin: { call: describe-topic }
  - admin: { call: delete-records, offset: 4 }
  - admin: { call: delete-records, offset: 500, expect: refused }
