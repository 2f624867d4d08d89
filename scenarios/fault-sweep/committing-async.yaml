about: An asynchronous commit that is made again reaches the broker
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
  - join: { member: reader }
  - consume
  - inject
  - commit: { member: reader, how: async, retries: 20 }
  - heal
  - close
checks: [committed-offsets, no-loss]
