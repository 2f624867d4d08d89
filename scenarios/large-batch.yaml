name: large-batch
about: Many large records and a long run of small ones arrive whole; a batch over the broker's limit is split or reported, never lost in silence.
suites: [core, upgrade]
depends-on: [config]
params: { size: 260KB, records: 24, small-records: 5000, limit: 600000 }
topics:
  bulk: { partitions: 3 }
  # Below the libraries' own limits, so that it is the broker that refuses.
  limited: { config: { max.message.bytes: $limit } }
settings:
  producer: { acks: all }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { topic: bulk, records: $records, size: $size, batch: 3 }
  - produce: { topic: bulk, records: $small-records }
  - produce: { topic: limited, records: 10, size: $size, expect: either }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
