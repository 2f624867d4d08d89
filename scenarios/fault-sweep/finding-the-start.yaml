about: A new member of a new group reads from the start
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
  - seed: { records: 20 }
  - inject
  - join: { member: reader }
  - consume
  - heal
  - close
checks: [committed-offsets, no-loss, as-promised]
