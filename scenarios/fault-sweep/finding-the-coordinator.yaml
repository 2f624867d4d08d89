about: A member whose coordinator has moved finds it and reads on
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
  - join: { member: reader, commit-each-poll: true }
  - consume
  - reply-error: { api: Heartbeat, error: NOT_COORDINATOR, times: 1, where-possible: true }
  - inject
  - heal
  - requested: { api: Heartbeat, times: 2, or-after: 1s }
  - balanced
  - seed: { records: 10 }
  - consume
  - close
checks: [committed-offsets, no-loss, as-promised]
