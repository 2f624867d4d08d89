name: close-with-backlog
about: A member that closes under automatic commits does not commit records that it had fetched and not yet delivered.
suites: [groups, upgrade]
# Such a loss is a race, so it gets several chances.
variants:
  backlog: [200, 400, 600, 800, 1000, 1200]
topics:
  orders: {}
settings:
  consumer: { enable.auto.commit: true }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 10 }
  - join: { member: first }
  - consume: { member: first }
  - stall-member: { member: first, for: 3s }
  - seed: { records: $backlog }
  # By the time that another group has read them, a library that fetches ahead holds them too.
  - join: { member: witness, group: other }
  - consume: { member: witness }
  - leave: { member: first, remove: true }
  - seed: { records: 10 }
  - join: { member: second }
  - consume: { member: second }
checks: [no-loss, in-order]
