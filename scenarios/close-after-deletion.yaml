name: close-after-deletion
about: A member whose topic was deleted still closes in time.
suites: [lifecycle, upgrade]
requires-of-broker: [delete-topic]
topics:
  orders: {}
settings:
  consumer: { metadata.max.age.ms: 1000 }
prefer:
  # A library may try to commit for the deleted topic for as long as a request may take.
  consumer: { allow.auto.create.topics: false, fetch.max.wait.ms: 200, request.timeout.ms: 3000 }
within: 10s
steps:
  - seed: { records: 10 }
  - join: { member: reader }
  - consume: { member: reader }
  - delete-topic
  - requested: { api: Fetch, times: 100, or-after: 4s }
  - close
checks: [no-loss]
