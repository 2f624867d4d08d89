name: seek-by-time
about: A member finds the first record at or after a time, and reads on from it.
suites: [consuming, upgrade]
depends-on: [broker]
requires: [seek-by-time]
topics:
  orders: { config: { message.timestamp.type: CreateTime, retention.ms: -1 } }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { timestamps: [1700000001000, 1700000002000, 1700000003000, 1700000004000] }
  - join: { member: reader }
  - consume: { member: reader }
  - seek: { member: reader, time: 1700000002500 }
  - consume: { member: reader }
checks: [no-loss, no-duplicates, in-order]
