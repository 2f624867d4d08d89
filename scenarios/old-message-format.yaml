name: old-message-format
about: The client reads and writes a topic that is still stored in the message format of 0.10.
suites: [records, upgrade]
depends-on: [broker]
variants:
  codec: [uncompressed, gzip]
requires-of-broker: [old-message-format]
topics:
  legacy: { config: { message.format.version: 0.10.0, compression.type: $codec } }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 20, size: 12 }
  - join: { member: reader }
  - consume: { member: reader, until: end }
  - produce: { records: 20 }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
