name: edge-timestamps
about: Timestamps that go back within a batch, lie decades apart or are 1 ms after 1970 arrive unchanged.
suites: [edge-values, upgrade]
variants:
  by: [produce, seed]
requires: [timestamps]
topics:
  # Retention goes by these timestamps.
  events: { config: { message.timestamp.type: CreateTime, retention.ms: -1 } }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - $by: { timestamps: [1700000000999, 1700000000001, 1, 2147483648, 1700000000000] }
  - join: { member: reader }
  - consume: { member: reader }
  - close
checks: [no-loss, no-duplicates, in-order]
