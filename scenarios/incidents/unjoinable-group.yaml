name: unjoinable-group
story: |
  After a deploy no consumer of one application could join its group, while every other group worked. JoinGroup timed
  out. The team moved the offsets to a new group, and never found the cause.

  This is one cause of that symptom, and yours may be another. A member with a session of 120 s dies without leaving.
  The broker holds every join until that session is over, and a new member with a shorter request timeout hangs up and
  tries again, without an error. Each try leaves one more ghost in the group.
broker:
  version: 2.8.2
  properties: { group.min.session.timeout.ms: 3000 }
client: kafka-python@2.0.2
settings:
  consumer: { session.timeout.ms: 3000, heartbeat.interval.ms: 500, request.timeout.ms: 4000, max.poll.interval.ms: 120000 }
topics:
  orders: {}
steps:
  # The log starts at 40, the group has committed 100, and its member dies.
  - &outage
    - seed: { records: 200 }
    - delete-records: { before: 40 }
    - join:
        member: old
        group: billing
        settings: { session.timeout.ms: 120000, request.timeout.ms: 305000 }
    - consume: { member: old, records: 60 }
    - commit: { member: old }
    - kill-member: { member: old }
  - join: { member: bystander, group: other }
  - consume: { group: other, until: end }
  - join: { member: new, group: billing }
  - balanced: { group: billing, strict: true, within: 15s }
checks: [no-loss, no-duplicates]
symptom:
  verdict: fail
  step: balanced billing
  cause: join-outlasts-timeout
  no-error: true
remedies:
  - name: copy the offsets to a new group
    about: As `kmatrix offsets copy` does. The new group goes on at 100, and nothing is lost or read twice.
    steps:
      - *outage
      - copy-offsets: { from: billing, to: billing-2 }
      - &recovery
        - join: { member: new, group: billing-2 }
        - balanced: { group: billing-2, strict: true, within: 15s }
        - consume: { group: billing-2, until: end }
  - name: reset, then shift
    about: What the team did. Resetting to earliest and shifting by 100 lands on 140, and nothing warns of it.
    steps:
      - *outage
      - copy-offsets: { from: billing, to: billing-2, by: reset-then-shift }
      - *recovery
    effect: { verdict: fail, check: no-loss, says: "40 records of orders/0, from offset 100 on" }
