name: seek-at-start
about: A member that seeks before its first record begins exactly there, whatever its group has committed.
suites: [consuming, upgrade]
topics:
  orders: { partitions: 2 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 60 }
  - set-offsets: { offset: 25 }
  - join: { member: reader, seeks-to: 17 }
  - consume: { member: reader }
checks: [committed-offsets, no-loss, no-duplicates, in-order]
