name: full-buffer
about: With its buffer full a producer waits or gives an error, loses nothing in silence, and works again afterwards.
suites: [producing, upgrade]
topics:
  orders: {}
settings:
  producer: { acks: all, buffer.memory: 65536, batch.size: 16384, max.request.size: 60000 }
prefer:
  producer: { linger.ms: 5 }
within: 10s
steps:
  - produce: { records: 1 }
  - delay: { api: Produce, by: 300ms, times: 2 }
  - produce: { records: 150, size: 2KB, expect: either }
  - heal
  - produce: { records: 5 }
  - close
checks: [no-loss, no-duplicates, in-order]
