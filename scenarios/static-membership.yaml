name: static-membership
about: A member joins under its instance id, and after a restart takes its partitions back.
suites: [groups]
requires: [static-membership]
topics:
  orders: { partitions: 4 }
settings:
  consumer: { group.instance.id: "{member}", session.timeout.ms: 10000 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
steps:
  - traffic
  # The member that will leave commits only what it has read; close-with-backlog tries a close under automatic commits.
  - join: { members: [first, second], commit-each-poll: true }
  - balanced
  - consume: { until: fresh }
  - leave: { member: first }
  - join: { member: first }
  - balanced
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
checks: [no-loss, in-order, one-owner]
