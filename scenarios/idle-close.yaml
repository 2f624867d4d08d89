name: idle-close
about: When the broker has closed their idle connections, a producer writes on and a member commits.
suites: [lifecycle, upgrade]
depends-on: [security]
topics:
  orders: {}
settings:
  producer: { acks: all }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - produce: { records: 5 }
  - join: { member: reader }
  - consume: { member: reader }
  - close-idle
  # A connection that has timed out was closed a while before it is needed.
  - requested: { api: Fetch, times: 3, or-after: 500ms }
  - produce: { records: 5 }
  - consume: { member: reader }
  - commit: { member: reader }
  - close
checks: [no-loss, as-promised, committed-offsets]
