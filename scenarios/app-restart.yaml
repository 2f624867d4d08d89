name: app-restart
about: A reader that is stopped in its usual way and started again goes on where its group stands, and skips nothing.
suites: [applications]
topics:
  events: { partitions: 3 }
within: 60s
steps:
  - seed: { records: 60 }
  - join: { member: reader }
  - consume: { until: end }
  - leave: { member: reader }
  - seed: { records: 60 }
  - join: { member: reader }
  - consume: { until: end }
# It may have committed less than it put out, and then repeats the rest.
checks: [no-loss, in-order, committed-offsets]
