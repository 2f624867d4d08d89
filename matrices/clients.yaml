# The newest release of each library that needs no set-up, on an old, a middle and a new broker.
# Some of these pairings really do not work, so this exits 1.
name: clients
brokers: [0.10, 2.8, 4.4]
clients: [rdkafka, java, confluent-kafka, kafka-python, aiokafka, sarama, franz-go, kafka-go, kafkajs]
scenarios: [core]
