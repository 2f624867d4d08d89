name: leader-change
about: When partitions get new leaders under traffic, a producer and a member follow them and lose nothing.
suites: [lifecycle, upgrade]
requires-of-broker: [reassignment]
cluster: { nodes: 2 }
topics:
  orders: { partitions: 2, replicas: 1 }
settings:
  producer: { acks: all }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 15s
steps:
  - traffic: { producer: producer, rate: 100, expect: either }
  - join: { member: reader, commit-each-poll: true }
  - consume: { until: fresh }
  - move-leader
  - consume: { until: fresh }
  - stop-traffic
  - consume
  - close
checks: [no-loss, as-promised, committed-offsets]
