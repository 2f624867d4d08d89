about: Automatic commits catch up with what the member has read
topics:
  orders: { partitions: 2 }
settings:
  consumer: { enable.auto.commit: true, auto.commit.interval.ms: 200 }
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
  - inject
  - join: { member: reader }
  - consume
  - heal
  - seed: { records: 10 }
  - consume
  - auto-committed: { member: reader }
  - close
checks: [auto-commits, no-loss, as-promised]
