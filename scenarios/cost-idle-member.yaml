name: cost-idle-member
about: What a member costs while it has nothing to read.
suites: [cost]
depends-on: [config]
topics:
  orders: { partitions: 4 }
within: 10s
steps:
  - measure: { load: idle-member }
