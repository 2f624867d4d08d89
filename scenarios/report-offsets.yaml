name: report-offsets
about: A member's position, its committed offsets and the start and end of each log are the broker's.
suites: [consuming, upgrade]
depends-on: [broker]
requires-of-broker: [delete-records]
topics:
  orders: { partitions: 2 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 41 }
  - delete-records: { before: 3 }
  - join: { member: reader }
  - consume: { member: reader, records: 10 }
  - commit: { member: reader }
  - consume: { member: reader }
  - report-offsets: { member: reader }
checks: [committed-offsets, no-loss]
