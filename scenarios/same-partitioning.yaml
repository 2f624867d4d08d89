name: same-partitioning
about: This client and another put each key on the same partition.
suites: [interop, rolling-deploy]
depends-on: [broker, config]
roles: [peer]
topics:
  orders: { partitions: 15 }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce:
      by-key: true
      keys: &keys [TT0124, f562ac3b-2224-4e25-a0ab-56094e10c239, a, order-1, order-2, customer:1001, Zürich, "42"]
  - produce: { as: peer, by-key: true, keys: *keys }
checks: [same-partitioning, no-loss]
