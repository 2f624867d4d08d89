about: A member reads on, and neither skips nor repeats a record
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
  - inject
  - seed: { records: 10 }
  - consume
  - heal
  - seed: { records: 10 }
  - consume
  - close
checks: [no-loss, no-duplicates, in-order]
