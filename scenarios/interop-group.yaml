name: interop-group
about: This client joins a group that another is running, and takes it over, as in a rolling deploy.
suites: [interop, rolling-deploy]
depends-on: [broker, config]
roles: [peer]
topics:
  orders: { partitions: 4 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
steps:
  - traffic
  # The member that will leave commits only what it has read; close-with-backlog tries a close under automatic commits.
  - join: { member: incumbent, as: peer, commit-each-poll: true }
  - consume: { until: fresh }
  - join: { member: newcomer }
  - balanced
  - consume: { until: fresh }
  - leave: { member: incumbent, remove: true }
  - balanced
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
checks: [no-loss, in-order, one-owner, committed-offsets]
