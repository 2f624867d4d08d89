name: null-header
about: A header without a value is stored and delivered as null.
suites: [edge-values, upgrade]
variants:
  # Apart, so that a library which cannot write a header still has to read it.
  by: [produce, seed]
requires: [headers]
topics:
  events: {}
prefer:
  producer: { linger.ms: 5 }
  consumer: { fetch.max.wait.ms: 200 }
within: 10s
steps:
  - $by: { records: 3, headers: { none: null, some: a } }
  - join: { member: reader }
  - consume: { member: reader }
  - close
checks: [no-loss, no-duplicates, in-order]
