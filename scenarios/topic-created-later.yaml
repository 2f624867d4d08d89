name: topic-created-later
about: A member that subscribes before its topic exists reads it from the start once it does.
suites: [lifecycle, upgrade]
topics:
  orders: { absent: true }
settings:
  consumer: { metadata.max.age.ms: 500 }
prefer:
  consumer: { allow.auto.create.topics: false, fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 10s
steps:
  - join: { member: reader }
  - requested: { api: Metadata, times: 3, or-after: 1s }
  - create-topic
  - seed: { records: 10 }
  - consume: { member: reader }
  - close
checks: [no-loss, in-order]
