about: A consumer with assigned partitions finds its moved coordinator, and its automatic commits catch up
topics:
  orders: { partitions: 2 }
settings:
  consumer: { enable.auto.commit: true, auto.commit.interval.ms: 200 }
prefer:
  consumer:
    fetch.max.wait.ms: 100
    retry.backoff.ms: 20
    reconnect.backoff.ms: 20
    fetch.error.backoff.ms: 20
within: 10s
steps:
  - seed: { records: 10 }
  - join: { member: reader, without-group: true, commits-to-group: true }
  - consume: { member: reader }
  - auto-committed: { member: reader }
  - reply-error: { api: OffsetCommit, error: NOT_COORDINATOR, times: 1, where-possible: true }
  - inject
  - seed: { records: 10 }
  - consume: { member: reader }
  - heal
  - auto-committed: { member: reader }
  - close
checks: [auto-commits, no-loss, as-promised]
