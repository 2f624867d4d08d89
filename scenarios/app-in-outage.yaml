name: app-in-outage
about: The client reads on after its broker was down, and skips nothing.
suites: [applications]
topics:
  events: {}
within: 90s
steps:
  - seed: { records: 20 }
  - join: { member: reader }
  - consume: { until: end }
  - restart-node: { leader-of: events }
  - seed: { records: 20 }
  - consume: { until: end }
checks: [no-loss, in-order]
