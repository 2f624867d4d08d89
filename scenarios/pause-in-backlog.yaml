name: pause-in-backlog
about: A member that pauses in the middle of a backlog skips and repeats nothing that the library had fetched.
suites: [consuming, upgrade]
topics:
  orders: { partitions: 2 }
prefer:
  consumer: { max.poll.records: 10, fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 400 }
  - join: { member: reader, pace: 3ms }
  - consume: { records: 20 }
  - stall-member: { member: reader, for: 300ms, pause: true }
  - consume
checks: [no-loss, no-duplicates, in-order]
