name: spare-member
about: A member with no partition stays in its group for longer than its session, and reads when the other leaves.
suites: [groups, upgrade]
topics:
  orders: {}
settings:
  consumer: { session.timeout.ms: 6000, heartbeat.interval.ms: 500 }
prefer:
  consumer: { fetch.max.wait.ms: 500 }
steps:
  - join: { member: first }
  - balanced
  - join: { member: second }
  - balanced
  # More heartbeats than can come, so the wait outlasts the shortest session that a broker allows.
  - requested: { api: Heartbeat, times: 1000, or-after: 7s }
  - balanced
  - leave: { member: first }
  - seed: { records: 10 }
  - consume: { member: second }
checks: [no-loss, one-owner]
