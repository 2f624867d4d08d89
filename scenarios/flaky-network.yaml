name: flaky-network
about: A member reads on through a slow link and a cut connection, and nothing is lost.
suites: [faults, upgrade]
topics:
  orders: { partitions: 2 }
prefer:
  consumer: { fetch.max.wait.ms: 200, heartbeat.interval.ms: 200 }
within: 30s
steps:
  - traffic: { rate: 100 }
  - join: { member: reader }
  - consume: { until: fresh }
  - delay: { api: Fetch, by: 300ms, times: 2 }
  - heal
  - cut: { api: Fetch, times: 1 }
  - heal
  - consume: { until: fresh }
  - stop-traffic
  - consume: { until: end }
checks: [no-loss, in-order]
