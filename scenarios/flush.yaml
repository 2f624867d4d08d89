name: flush
about: A flush returns once every record that was sent without waiting has had its one delivery report.
suites: [producing, upgrade]
depends-on: [config]
topics:
  orders: { partitions: 2 }
settings:
  # Long enough that the records are still in the producer's buffer.
  producer: { acks: all, linger.ms: 1000 }
within: 10s
steps:
  - produce: { records: 50, enqueue: true }
  - flush
  - produce: { records: 500, enqueue: true }
  - flush
  - close
checks: [no-loss, no-duplicates, in-order]
