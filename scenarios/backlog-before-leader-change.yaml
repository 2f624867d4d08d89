name: backlog-before-leader-change
about: A member drains a backlog of several polls that is older than the leader's epoch.
suites: [lifecycle, upgrade]
requires-of-broker: [reassignment]
cluster: { nodes: 2 }
topics:
  orders: { partitions: 1, replicas: 1 }
prefer:
  consumer: { max.poll.records: 1000, fetch.max.wait.ms: 200 }
within: 10s
steps:
  - seed: { records: 3000 }
  - move-leader
  - join: { member: reader }
  - consume: { member: reader }
checks: [no-loss, no-duplicates, in-order]
