name: compression
about: gzip, snappy, lz4 and zstd are each written and read.
suites: [core, upgrade]
depends-on: [broker]
variants:
  codec: [gzip, snappy, lz4, zstd]
requires: [$codec]
topics:
  logs: { config: { compression.type: producer } }
settings:
  producer: { compression.type: $codec }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { records: 50, size: 2KB, value: compressible }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
