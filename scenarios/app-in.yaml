name: app-in
about: The client puts out what a topic holds, and what comes later, once, in order and unchanged.
suites: [applications]
params: { records: 200 }
topics:
  events: { partitions: 3 }
within: 60s
steps:
  - seed: { records: $records }
  - join: { member: reader }
  - consume: { until: end }
  - seed: { records: 20, size: 2KB }
  - consume: { until: end }
checks: [no-loss, no-duplicates, in-order]
