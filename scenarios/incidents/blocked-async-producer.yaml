name: blocked-async-producer
story: |
  Nothing arrives from an async producer, and nothing is raised until its queue of 1,000 records overflows. It
  delivers ten records at a time, and ten of 260 KB come in a row.

  They form one batch, which is over the topic's max.message.bytes; in the message format of 0.10 that limit was for
  each record. The refusal goes only to the client's logger, and the batch stays at the head of the queue.
broker: 2.8.2
client: { library: ruby-kafka, version: 0.7.10, api: async }
settings: { native: { ruby-kafka: { delivery_threshold: 10 } } }
topics:
  events: {}
within: 60s
steps:
  - produce: { records: 10, size: 260KB, unconfirmed: true }
  - produce: { records: 1100, batch: 100 }
checks: [no-loss, no-duplicates, in-order]
symptom:
  verdict: fail
  error: BufferOverflow
  refused: { api: Produce, error: MESSAGE_TOO_LARGE }
  at-least: { accepted: 1000 }
  at-most: { stored: 0, errors: 1 }
remedies:
  - &limit
    name: a higher topic limit
    topics: { events: { config: { max.message.bytes: 5000000 } } }
  - name: a smaller batch
    settings: { native: { ruby-kafka: { delivery_threshold: 2 } } }

stand-in:
  about: kafka-python sends the same batch and is refused in the same way, but it tells the application at once.
  client: kafka-python@2.0.2
  settings:
    producer: { batch.size: 5000000, max.request.size: 10000000, linger.ms: 1000 }
  steps:
    - produce: { records: 10, size: 260KB }
  symptom:
    verdict: fail
    error: MessageSizeTooLargeError
    refused: { api: Produce, error: MESSAGE_TOO_LARGE }
    at-most: { stored: 0 }
  remedies:
    - *limit
    - name: a smaller batch
      settings: { producer: { batch.size: 600000 } }
