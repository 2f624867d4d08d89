# Which Kafka clients must work against which brokers. Run it with `kmatrix run kmatrix.yaml`.
name: {name}

# The Kafka that you run, and any that you plan to. A prefix means its newest release.
brokers:
{brokers}
# `from:` reads the version from your project on every run.
clients:
{clients}
# Your application's own settings, by Kafka's usual names.
# configs:
#   production:
#     producer: {{ acks: all, compression.type: lz4 }}
#     consumer: {{ max.poll.interval.ms: 60000 }}

# security: [sasl-scram-512+tls]

# `kmatrix list scenarios` shows the others.
scenarios: [core]
