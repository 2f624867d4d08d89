name: threads
about: Threads that share a producer lose nothing, and the records of each keep their order.
suites: [producing, upgrade]
depends-on: [config]
topics:
  orders: { partitions: 3 }
settings:
  producer: { acks: all }
prefer:
  producer: { linger.ms: 5 }
within: 10s
steps:
  - produce: { records: 800, threads: 8 }
  - close
checks: [no-loss, no-duplicates, in-order]
