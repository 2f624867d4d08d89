name: app-out-outage
about: All that the client takes while its broker is down reaches Kafka once the broker is back.
suites: [applications]
topics:
  events: {}
within: 90s
steps:
  - produce: { records: 20 }
  # It may refuse a record, so long as it says so.
  - traffic: { producer: producer, rate: 20, expect: either }
  - restart-node: { leader-of: events }
  - stop-traffic
  - produce: { records: 20 }
# A retry may repeat or reorder records.
checks: [no-loss]
