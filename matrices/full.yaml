# The full grid: the newest release of each of the 30 broker lines, nine libraries and the suite `core`.
name: full
brokers: [">=0.10"]
clients: [rdkafka, java, confluent-kafka, kafka-python, aiokafka, sarama, franz-go, kafka-go, kafkajs]
scenarios: [core]
