name: autoscale
about: Under traffic one member closes while more join, as when a service scales up, and nothing is lost.
suites: [scaling]
params: { partitions: 12, members: 3, added: 3, rate: 200, remove: false }
topics:
  orders: { partitions: $partitions }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
steps:
  - join: { members: pod-1..$members, commit-each-poll: true }
  - balanced
  - traffic: { rate: $rate }
  - consume: { until: fresh }
  - leave: { member: pod-1, remove: $remove }
  - join: { members: new-1..$added, commit-each-poll: true }
  - balanced
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
# A rebalance may deliver a record again, so duplicates are allowed.
checks: [no-loss, in-order, one-owner]
