name: large-message
about: A record just under the limit, and above the fetch size, arrives; one over it is refused, and the next small one still goes.
suites: [core, upgrade]
depends-on: [broker]
params: { limit: 500000, under: 495000, over: 505000, fetch-size: 100000 }
topics:
  # Below the libraries' own limits, so that it is the broker that refuses.
  documents: { config: { max.message.bytes: $limit } }
settings:
  producer: { acks: all }
  consumer: { max.partition.fetch.bytes: $fetch-size }
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
steps:
  - produce: { size: $under }
  - produce: { size: $over, expect: refused }
  - produce: { size: 100 }
  - join: { member: reader }
  - consume: { member: reader, until: end }
checks: [no-loss, no-duplicates, in-order]
