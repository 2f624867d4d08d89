name: app-out
about: What the client is given reaches Kafka once, in order and unchanged.
suites: [applications]
params: { records: 200 }
topics:
  events: { partitions: 3 }
within: 60s
steps:
  - produce: { records: $records }
  # Only these show whether a configured codec is used.
  - produce: { records: 20, size: 2KB, value: compressible }
checks: [no-loss, no-duplicates, in-order]
