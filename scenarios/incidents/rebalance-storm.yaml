name: rebalance-storm
story: |
  A Java service has long rebalances, some without any scaling, and four kinds of exception in its log. It runs 6 to
  20 pods on 20 partitions, with peaks of 15,000 records a second, and latency matters.

  Each pod is a static member under its host name, commits after each poll, and seeks back to retry a batch when its
  destination fails.
broker: 3.9.1
client: java@3.9.1
security: sasl-plain+tls
settings:
  consumer:
    group.instance.id: "{member}"
    partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
    session.timeout.ms: 120000
    max.poll.interval.ms: 300000
    max.poll.records: 500
    enable.auto.commit: false
time-scale: 30
topics:
  orders: { partitions: 20 }

parts:
  - name: Why rebalances are long
    about: |
      A static member does not leave its group when it closes, and a pod's successor has another host name. When others
      join meanwhile, the broker keeps the rebalance open for the whole session of the one that is gone. Its partitions
      stall, and the others' commits throw RebalanceInProgressException.
    time-scale: 10
    scenario: autoscale
    with: { members: 6, added: 15, rate: 15000 }
    symptom:
      error: RebalanceInProgressException
      at-least: { rebalance: 110s, stall: 110s }
    remedies:
      - name: dynamic members
        about: Without an instance id a member leaves when it closes.
        settings: { consumer: { group.instance.id: null } }
        effect: &shorter { at-most: { rebalance: 70%, stall: 70%, latency: 70% } }
      - name: remove it on shutdown
        about: The pod stays static, and its shutdown hook removes it through the admin API.
        with: { remove: true }
        effect: *shorter
      - name: a shorter session
        settings: { consumer: { session.timeout.ms: 45000 } }
        effect: *shorter

  - name: Why they come without scaling
    about: |
      A pod that waits for its destination does not poll. After max.poll.interval.ms it stops its heartbeats, and a
      session later the broker gives its partitions away. When it comes back, the group rebalances again.
    steps:
      - &running
        - join: { members: pod-1..3, commit-each-poll: true }
        - balanced
        - traffic
        - consume: { until: fresh }
      - stall-member: { member: pod-1, for: 510s }
      - &recovery
        - balanced
        - consume: { until: fresh }
        - stop-traffic
        - consume: { until: end }
    checks: [no-loss]
    symptom:
      at-least: { unprompted-moves: 1, stall: 300s }
    remedies:
      - name: pause, and keep polling
        about: The pod keeps its partitions, so they wait for as long as it does, but nobody else is disturbed.
        steps: [*running, stall-member: { member: pod-1, for: 510s, pause: true }, *recovery]
        effect: &still { at-most: { unprompted-moves: 0 } }
      - name: a longer poll interval
        about: The same, but a pod that really hangs is then noticed that much later.
        settings: { consumer: { max.poll.interval.ms: 900000 } }
        effect: *still

  - name: IllegalStateException
    about: A pod seeks back to retry a batch, but its last poll has given some of those partitions to a new pod.
    steps:
      - &handover
        - seed: { records: 200 }
        - join: { member: pod-1 }
        - consume: { until: end }
        - commit: { member: pod-1 }
        - join: { member: pod-2 }
        - balanced
      - rewind: { member: pod-1 }
    checks: [no-loss]
    symptom: { step: rewind, error: "IllegalStateException: No current assignment for partition" }
    remedies:
      - name: seek only what is assigned
        steps: [*handover, rewind: { member: pod-1, only-assigned: true }]

  - name: WakeupException
    about: A shutdown hook calls wakeup() while the pod is not in poll, so the last commit gets the exception.
    steps:
      - &reading
        - seed: { records: 200 }
        - join: { member: pod-1 }
        - consume: { until: end }
      - wake-up: { member: pod-1 }
      - commit: { member: pod-1 }
    checks: [committed-offsets]
    symptom: { step: commit, error: WakeupException }
    remedies:
      - name: commit again
        about: It is thrown once, and the next commit passes.
        steps: [*reading, wake-up: { member: pod-1 }, commit: { member: pod-1, retries: 1 }]
        effect: { error: WakeupException, at-most: { errors: 1 } }

  - name: ConcurrentModificationException
    about: A worker thread commits while the consumer's own thread is in poll.
    steps: [*reading, commit: { member: pod-1, from-another-thread: true }]
    checks: [committed-offsets]
    symptom: { step: commit, error: ConcurrentModificationException }
    remedies:
      - name: one thread for each consumer
        steps: [*reading, commit: { member: pod-1 }]
