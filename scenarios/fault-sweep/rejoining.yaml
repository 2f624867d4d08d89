about: A member gets through a rebalance, and the group reads on
depends-on: [config]
topics:
  orders: { partitions: 2 }
prefer:
  consumer:
    fetch.max.wait.ms: 100
    heartbeat.interval.ms: 200
    session.timeout.ms: 6000
    retry.backoff.ms: 20
    reconnect.backoff.ms: 20
    fetch.error.backoff.ms: 20
within: 10s
steps:
  - seed: { records: 10 }
  - join: { member: first, commit-each-poll: true }
  - consume
  - inject: { client: first }
  - join: { member: second, commit-each-poll: true }
  - balanced
  - heal
  - seed: { records: 10 }
  - consume
checks: [committed-offsets, one-owner, no-loss, as-promised]
