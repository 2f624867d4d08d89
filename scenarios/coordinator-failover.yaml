name: coordinator-failover
about: When the group's coordinator is killed, the member finds the new one, reads on and commits.
suites: [failover]
cluster: { nodes: 3 }
topics:
  orders: { partitions: 3, replicas: 3, config: { min.insync.replicas: 2 } }
settings:
  producer: { acks: all }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 500 }
within: 60s
steps:
  # A library may give up on a write while its leader is away, so long as it says so.
  - traffic: { producer: producer, rate: 100, expect: either }
  - join: { member: reader, commit-each-poll: true }
  - consume: { until: fresh }
  - kill-node: { coordinator-of: reader }
  - balanced
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
  - commit: { member: reader }
# Without idempotence a retry may repeat or reorder records.
checks: [no-loss, committed-offsets]
