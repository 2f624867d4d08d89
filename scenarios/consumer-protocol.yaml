name: consumer-protocol
about: Members join and leave under traffic with the group protocol of KIP-848, and nothing is lost.
suites: [groups]
requires: [consumer-protocol]
topics:
  orders: { partitions: 6 }
settings:
  consumer: { group.protocol: consumer }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - traffic
  - join: { member: first }
  - consume: { until: fresh }
  - join: { members: [second, third] }
  - balanced
  - consume: { until: fresh }
  - leave: { member: first, remove: true }
  - balanced
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
checks: [no-loss, in-order, one-owner, committed-offsets]
