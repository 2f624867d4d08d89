name: cost-idle-producer
about: What a producer costs while it has nothing to send.
suites: [cost]
topics:
  orders: { partitions: 4 }
within: 10s
steps:
  - measure: { load: idle-producer }
