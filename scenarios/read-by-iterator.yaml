name: read-by-iterator
about: A member that takes one record at a time reads everything, and its successor resumes where it closed.
suites: [consuming, upgrade]
topics:
  orders: { partitions: 2 }
settings:
  consumer: { enable.auto.commit: true }
prefer:
  consumer: { fetch.max.wait.ms: 200, auto.commit.interval.ms: 1000 }
within: 10s
steps:
  - seed: { records: 600 }
  - join: { member: first, style: iterator }
  - consume: { member: first }
  - seed: { records: 6 }
  - consume: { member: first }
  - leave: { member: first, remove: true }
  - seed: { records: 6 }
  - join: { member: second, style: iterator }
  - consume: { member: second }
  - close
checks: [no-loss, no-duplicates, in-order, auto-commits]
