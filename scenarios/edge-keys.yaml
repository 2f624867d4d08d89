name: edge-keys
about: Keys and values of one byte, of random bytes and of sizes at which their lengths take another byte arrive unchanged.
suites: [edge-values, upgrade]
topics:
  orders: {}
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - produce: { keys: [" ", "ü", "鍵🔑", "a\0b", "null"] }
  - produce: { records: 2, key-size: 64, size: 1 }
  - produce: { records: 2, key-size: 8192, size: 63 }
  - produce: { records: 2, key-size: 40000, size: 8191 }
  - join: { member: reader }
  - consume: { member: reader }
  - close
checks: [no-loss, no-duplicates, in-order]
