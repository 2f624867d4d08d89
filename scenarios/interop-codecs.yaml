name: interop-codecs
about: What this client writes with each codec, another reads.
suites: [interop, rolling-deploy]
depends-on: [broker, config]
roles: [peer]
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
  - join: { member: reader, as: peer }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
