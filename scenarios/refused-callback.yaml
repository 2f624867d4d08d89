name: refused-callback
about: A record that was sent without waiting, and that the broker refuses, has an error in its delivery report.
suites: [producing, upgrade]
topics:
  orders: { config: { max.message.bytes: 20000 } }
settings:
  producer: { acks: all }
prefer:
  producer: { linger.ms: 5 }
within: 10s
steps:
  - produce: { size: 30KB, enqueue: true, expect: refused }
  - close
checks: [no-loss]
