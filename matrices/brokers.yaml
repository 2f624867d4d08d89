# One scenario on every broker line. It shows that each line starts and serves a group.
name: brokers
brokers: [">=0.10"]
clients: [rdkafka]
scenarios: [commit]
