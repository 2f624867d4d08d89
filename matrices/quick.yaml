# The built-in client against one broker of each era. Run it with: kmatrix run matrices/quick.yaml
name: quick
brokers: [0.10, 1.1, 2.8, 3.9, 4.4]
clients:
  - library: rdkafka
configs:
  default: {}
  tuned:
    producer: { compression.type: lz4, linger.ms: 20, acks: 1 }
    consumer: { partition.assignment.strategy: roundrobin, auto.offset.reset: latest }
scenarios: [core]
expect:
  - broker: "<0.11"
    scenario: headers
    verdict: degraded
    reason: The message format of 0.10 has no headers, and librdkafka drops them without an error.
  - broker: "<2.1"
    scenario: compression
    verdict: degraded
    reason: zstd came with Kafka 2.1, and before it librdkafka sends those records uncompressed without an error.
