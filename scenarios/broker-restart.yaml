name: broker-restart
about: A producer and a member carry on after their broker has restarted, and no acknowledged record is lost.
suites: [lifecycle, upgrade]
topics:
  orders: { partitions: 2 }
settings:
  producer: { acks: all }
prefer:
  # With its only broker gone, a library may not look for a leader again until its metadata is old.
  producer: { linger.ms: 5, reconnect.backoff.max.ms: 500, metadata.max.age.ms: 2000 }
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 500, session.timeout.ms: 10000, reconnect.backoff.max.ms: 500 }
within: 20s
steps:
  # A library may give up on a write while its broker is away, so long as it says so.
  - traffic: { producer: producer, rate: 40, expect: either }
  - join: { member: reader, commit-each-poll: true }
  - consume: { until: fresh }
  - restart-node: { leader-of: orders }
  - consume: { until: fresh }
  - stop-traffic
  - consume
  - close
checks: [no-loss, as-promised]
