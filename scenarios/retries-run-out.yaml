name: retries-run-out
about: When an error outlasts a producer's retries, each record gets an outcome, and later ones are written.
suites: [producing, upgrade]
variants: { idempotent: [false, true] }
topics:
  orders: {}
settings:
  producer: { acks: all, retries: 2, enable.idempotence: $idempotent }
prefer:
  producer: { linger.ms: 5, retry.backoff.ms: 20, reconnect.backoff.ms: 20 }
within: 10s
steps:
  - produce: { records: 2 }
  - reply-error: { api: Produce, error: NOT_ENOUGH_REPLICAS, times: 8 }
  - produce: { records: 10, expect: either }
  - heal
  # Java and kafka-python learn of the gap in their sequence numbers only from the next batch, which fails for it.
  - produce: { expect: either }
  - produce: { records: 5 }
  - close
checks: [no-loss, as-promised]
