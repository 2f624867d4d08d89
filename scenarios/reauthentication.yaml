name: reauthentication
about: When sessions expire, a producer and a consumer log in again on their open connections, and lose nothing.
suites: [security, upgrade]
depends-on: [security]
cluster:
  properties: { connections.max.reauth.ms: 3000 }
topics:
  orders: {}
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - join: { member: reader }
  - traffic: { producer: writer, rate: 20 }
  - reauthenticated: { within: 40s }
  - stop-traffic
  - consume: { member: reader, until: end }
checks: [no-loss, in-order]
