name: topic-compression
about: The client reads a topic that the broker compresses, with each codec.
suites: [records, upgrade]
variants:
  codec: [gzip, snappy, lz4, zstd]
# The application did not choose this codec, so a library without it fails.
requires-of-broker: [$codec]
topics:
  logs: { config: { compression.type: $codec } }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 50, size: 2KB, value: compressible }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
