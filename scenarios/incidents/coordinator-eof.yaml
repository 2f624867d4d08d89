name: coordinator-eof
story: |
  A rebuilt image cannot find its group's coordinator in production, and logs only EOFError. An unpinned plugin had
  moved ruby-kafka from 0.5.1 to 0.7.4. Development, on Kafka 1.0, worked; production has five nodes of 0.10.

  The new library asks for the coordinator with FindCoordinator v1, which came with Kafka 0.11. Every node closes the
  connection on it.
broker: { version: 0.10.2.2, nodes: 5 }
client: ruby-kafka@0.7.4
topics:
  logs: { partitions: 5 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 50 }
  - join: { member: reader }
  - consume: { until: end }
checks: [no-loss, no-duplicates]
symptom:
  verdict: fail
  refused: { api: FindCoordinator, version: 1 }
  broker-log: "apiKey: 10 and apiVersion: 1"
  client-log: EOFError
remedies:
  - name: pin ruby-kafka 0.5.1
    about: It asks with v0. This does not help on Kafka 0.10.0, which lacks the Fetch v3 that 0.5.1 sends.
    client: ruby-kafka@0.5.1
  - &development
    name: Kafka 1.0
    about: As in development, which is why nobody saw it coming.
    broker: 1.0.2

stand-in:
  about: aiokafka, told that the broker is 0.11, sends the same request and draws the same line from the broker.
  client: aiokafka@0.12.0
  settings: { native: { aiokafka: { api_version: 0.11.0 } } }
  symptom:
    verdict: fail
    refused: { api: FindCoordinator, version: 1 }
    broker-log: "apiKey: 10 and apiVersion: 1"
  remedies:
    - name: let it ask the broker
      settings: { native: { aiokafka: { api_version: auto } } }
    - *development
