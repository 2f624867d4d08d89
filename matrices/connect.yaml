# Kafka Connect workers with the file source and sink. See docs/applications.md.
name: connect
brokers: [2.8, latest]
clients:
  - name: standalone
    application:
      connect:
        version: 3.9.1
        plugins: org.apache.kafka:connect-file:3.9.1
        # Starts sooner, for plugins that have ServiceLoader manifests.
        worker: { plugin.discovery: service_load }
      can: &can [gzip, snappy, lz4, zstd, idempotence, tls, mtls, sasl-plain, sasl-scram-256, sasl-scram-512, sasl-gssapi]
      producer: { config: connect/file-source.properties }
      consumer: { config: connect/file-sink.properties }
  - name: distributed
    application:
      connect:
        version: 3.9.1
        mode: distributed
        plugins: org.apache.kafka:connect-file:3.9.1
        worker: { plugin.discovery: service_load, value.converter: org.apache.kafka.connect.json.JsonConverter }
      record: '{"schema":{"type":"string","optional":false},"payload":"{{ value }}"}'
      can: *can
      producer: { config: connect/file-source.json }
      consumer: { config: connect/file-sink.json }
scenarios: [applications]
