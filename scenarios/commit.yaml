name: commit
about: A new member resumes exactly where the last one committed, and the broker holds those offsets.
suites: [core, upgrade]
depends-on: [broker, config, security]
topics:
  orders: { partitions: 3 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 100 }
  - join: { member: first }
  - consume: { member: first, records: 60 }
  - commit: { member: first }
  - leave: { member: first, remove: true }
  # Every partition gets more, so that the second member has to show where it starts in each.
  - seed: { records: 30 }
  - join: { member: second }
  - consume: { member: second, until: end }
checks: [committed-offsets, no-loss, no-duplicates, in-order]
