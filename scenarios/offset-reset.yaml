name: offset-reset
about: With no committed offset, or one outside the log, a member starts where auto.offset.reset says.
suites: [groups, upgrade]
depends-on: [broker]
topics:
  orders: { partitions: 2 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 40 }
  # A member that wrongly starts at the end then shows that, where it would otherwise only stay silent.
  - traffic: { rate: 20 }
  - join: { member: from-start, group: new, starts-at: start }
  - consume: { member: from-start, until: end }
  - stop-traffic
  - set-offsets: { group: outdated, offset: 100000 }
  - join: { member: out-of-range, group: outdated, starts-at: start }
  - consume: { member: out-of-range, until: end }
  - join: { member: from-end, group: live, starts-at: end }
  - traffic: { rate: 100 }
  - consume: { member: from-end, until: fresh }
  - stop-traffic
checks: [committed-offsets, no-loss, no-duplicates, in-order]
