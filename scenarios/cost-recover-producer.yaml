name: cost-recover-producer
about: How long a producer takes to write again after its connection is cut.
suites: [cost]
topics:
  orders: { partitions: 1 }
within: 30s
steps:
  - measure: { load: recover-producer }
