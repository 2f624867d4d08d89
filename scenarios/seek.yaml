name: seek
about: After a seek, a member reads on from exactly that offset, also from the middle of a batch.
suites: [groups, upgrade]
topics:
  orders: {}
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 50 }
  - join: { member: reader }
  - consume: { member: reader, until: end }
  - seek: { member: reader, offset: 17 }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
