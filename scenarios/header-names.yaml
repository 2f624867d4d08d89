name: header-names
about: Headers whose names are not ASCII, or that a language uses for itself, arrive as sent.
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
  - $by: { records: 3, headers: { größe: "1", 名前: "2", constructor: "3", Upper-Case: "4" } }
  - join: { member: reader }
  - consume: { member: reader }
  - close
checks: [no-loss, no-duplicates, in-order]
