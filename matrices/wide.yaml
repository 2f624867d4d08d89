# The suites that a gate adds, for each library at its newest. docs/findings.md explains what does not pass.
name: wide
brokers: [3.9]
clients: [rdkafka, java, confluent-kafka, kafka-python, aiokafka, sarama, franz-go, kafka-go, kafkajs]
scenarios: [upgrade, admin, fault-sweep]
