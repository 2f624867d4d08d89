name: topic-recreated
about: When its topic is deleted and created again, a member reads the new one from its start.
suites: [lifecycle, upgrade]
requires-of-broker: [delete-topic]
topics:
  orders: {}
settings:
  consumer: { metadata.max.age.ms: 500 }
prefer:
  consumer: { allow.auto.create.topics: false, fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 10s
steps:
  - seed: { records: 50 }
  - join: { member: reader }
  - consume: { member: reader }
  - delete-topic
  - create-topic
  # Fewer than before, so that the old position is past the end.
  - seed: { records: 10 }
  - consume: { member: reader }
  - close
checks: [no-loss, in-order]
