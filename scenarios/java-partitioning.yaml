name: java-partitioning
about: A key lands on the partition that the Java client would choose for it.
suites: [interop]
variants:
  partitions: [15, 10]
topics:
  orders: { partitions: $partitions }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce:
      by-key: true
      keys: [TT0124, f562ac3b-2224-4e25-a0ab-56094e10c239, a, order-1, order-2, customer:1001, Zürich, "42"]
checks: [java-partitioning, no-loss]
