name: consumer-protocol
about: Members join and leave under traffic with the group protocol of KIP-848, and nothing is lost.
suites: [groups, upgrade]
depends-on: [broker]
requires: [consumer-protocol]
topics:
  orders: { partitions: 6 }
settings:
  consumer: { group.protocol: consumer }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - traffic
  # The member that will leave commits only what it has read; close-with-backlog tries a close under automatic commits.
  - join: { member: first, commit-each-poll: true }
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
