name: commit-position
about: A commit that names no offsets stores the one after the last record that was read.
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
  - commit: { member: reader, how: position }
  - seed: { records: 6 }
  - consume: { member: reader }
  - commit: { member: reader, how: position }
  - close
checks: [committed-offsets, no-loss, no-duplicates]
