name: failing-handler
about: When the handler fails on a record, that record comes again and none is skipped.
suites: [consuming, upgrade]
topics:
  orders: {}
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200, retry.backoff.ms: 50 }
within: 10s
steps:
  - seed: { records: 30 }
  - join: { member: reader, fails-at: 12 }
  - consume: { member: reader }
  - close
checks: [no-loss, in-order]
