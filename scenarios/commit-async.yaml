name: commit-async
about: An asynchronous commit reports success only once the broker holds what was read.
suites: [commits, upgrade]
topics:
  orders: { partitions: 2 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 20 }
  - join: { member: reader }
  - consume: { member: reader }
  - commit: { member: reader, how: async }
  - seed: { records: 6 }
  - consume: { member: reader }
  - commit: { member: reader, how: async }
  - close
checks: [committed-offsets, no-loss, no-duplicates]
