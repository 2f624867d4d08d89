name: write-to-added-partitions
about: A running producer finds the partitions that are added to its topic, and writes to them.
suites: [producing, upgrade]
requires-of-broker: [add-partitions]
topics:
  orders: {}
settings:
  producer: { acks: all, metadata.max.age.ms: 500 }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - produce: { records: 2 }
  - add-partitions: { total: 3 }
  # It may refuse a partition until it has heard of it, so long as it says so.
  - traffic: { producer: producer, rate: 30, expect: either }
  - join: { member: reader }
  - consume: { until: fresh }
  - stop-traffic
  - produce: { records: 6 }
  - close
checks: [no-loss, as-promised]
