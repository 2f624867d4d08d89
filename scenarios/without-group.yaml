name: without-group
about: A consumer that assigns itself partitions reads them without a group.
suites: [consuming, upgrade]
topics:
  orders: { partitions: 2 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 20 }
  - join: { member: reader, without-group: true }
  - consume: { member: reader }
  - seed: { records: 6 }
  - consume: { member: reader }
  - close
checks: [no-loss, no-duplicates, in-order]
