name: pause-resume
about: A paused member is given nothing new, and after it resumes it is given everything once.
suites: [consuming, upgrade]
topics:
  orders: { partitions: 2 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 10 }
  - join: { member: reader }
  - consume: { member: reader }
  - stall-member: { member: reader, for: 2s, pause: true }
  - seed: { records: 10 }
  - consume: { member: reader }
  - close
checks: [quiet-while-paused, no-loss, no-duplicates, in-order]
