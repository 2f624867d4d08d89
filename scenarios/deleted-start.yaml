name: deleted-start
about: A member whose committed offset lies before the start of the log reads from the start.
suites: [consuming, upgrade]
requires-of-broker: [delete-records]
topics:
  orders: {}
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 30 }
  - set-offsets: { offset: 5 }
  - delete-records: { before: 12 }
  - join: { member: reader }
  - consume: { member: reader }
checks: [committed-offsets, no-loss, no-duplicates]
