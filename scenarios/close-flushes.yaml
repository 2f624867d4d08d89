name: close-flushes
about: A producer that closes first sends what it still holds, and reports each record once.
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
  - close
checks: [no-loss, no-duplicates, in-order]
