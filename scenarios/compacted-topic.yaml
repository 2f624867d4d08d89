name: compacted-topic
about: The client reads across the gaps that compaction leaves, and gets the last value of each key.
suites: [records, upgrade]
topics:
  state:
    config: { cleanup.policy: compact, segment.ms: 100, min.cleanable.dirty.ratio: 0.01 }
prefer:
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - seed: { records: 5 }
  - seed: { records: 60, keys: [north, south, east] }
  - seed: { keys: [south], value: absent }
  - compacted
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
