# Every library in every security mode, on the oldest and the newest broker that have the mode.
# Run it with: scripts/sweep-security
name: security-sweep
brokers: [0.10.0, 0.10.2, "2.0", 4.4]
clients:
  - rdkafka
  - librdkafka
  - { library: java, versions: [3.9.1, latest] }
  - confluent-kafka
  - kafka-python
  - aiokafka
  - sarama
  - franz-go
  - kafka-go
  - kafkajs
  - ruby-kafka
  - rdkafka-ruby
security: [all]
scenarios: [produce-consume]
# Plaintext runs on each, to tell a pairing that does not work at all from a mode that does not.
exclude:
  - { broker: 0.10.0, security: ["sasl-scram-*", "sasl-oauthbearer*"] }
  - { broker: 0.10.2, security: [tls, mtls, "sasl-plain*", "sasl-oauthbearer*", "sasl-gssapi*"] }
  - { broker: "2.0", security: [tls, mtls, "sasl-plain*", "sasl-scram-*", "sasl-gssapi*"] }
