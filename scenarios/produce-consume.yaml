name: produce-consume
about: The client writes and reads back keys and values byte for byte, null and empty included, across partitions.
suites: [core, upgrade]
depends-on: [broker, config, security]
params: { records: 60, partitions: 3 }
topics:
  orders: { partitions: $partitions }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { records: $records }
  # Libraries leave random bytes uncompressed, so only these show whether a configured codec is used.
  - produce: { records: 6, size: 2KB, value: compressible }
  - produce: { records: 12, by-key: true }
  - produce: { records: 3, key: absent }
  - produce: { records: 3, key: empty }
  - produce: { records: 3, value: absent }
  - produce: { records: 3, value: empty }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
