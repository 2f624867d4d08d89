# Any command can be the client. This one is kcat, from the PATH. See docs/applications.md.
name: kcat
brokers: [2.8, latest]
clients:
  - name: kcat
    application:
      can: [gzip, snappy, lz4, zstd, idempotence, tls, mtls, sasl-plain, sasl-scram-256, sasl-scram-512]
      producer:
        # It holds its input back until a buffer is full, so it gets one batch at a time.
        lines: batch
        run: kcat -F {{ config }} -P -t {{ topic }}
        config: kcat/kcat.conf
      consumer:
        # Without -E it exits when its brokers are down.
        run: kcat -F {{ config }} -E -u -G {{ group }} {{ topic }}
        config: kcat/kcat.conf
scenarios: [applications]
