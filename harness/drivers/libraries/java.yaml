# kafka-clients. The driver refuses a name that the loaded version does not know.
passthrough: java
text: true
ignores-unknown: true
settings:
  partition.assignment.strategy:
    to: partition.assignment.strategy
    values:
      range: org.apache.kafka.clients.consumer.RangeAssignor
      roundrobin: org.apache.kafka.clients.consumer.RoundRobinAssignor
      sticky: org.apache.kafka.clients.consumer.StickyAssignor
      cooperative-sticky: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
  partitioner: { fixed: murmur2_random }
  # Kafka's own classes only: the driver has none of the application's.
  partitioner.class:
    to: partitioner.class
    values:
      org.apache.kafka.clients.producer.internals.DefaultPartitioner: org.apache.kafka.clients.producer.internals.DefaultPartitioner
      org.apache.kafka.clients.producer.RoundRobinPartitioner: org.apache.kafka.clients.producer.RoundRobinPartitioner
      org.apache.kafka.clients.producer.UniformStickyPartitioner: org.apache.kafka.clients.producer.UniformStickyPartitioner
  ssl.endpoint.identification.algorithm: { to: ssl.endpoint.identification.algorithm, values: { https: https, none: "" } }
  enable.ssl.certificate.verification: { fixed: "true" }
  # librdkafka reads 0 as "for ever" and "the system's"; Java refuses it, or takes it at its word.
  delivery.timeout.ms: { to: delivery.timeout.ms, range: { min: 1 } }
  allow.auto.create.topics: [{ role: consumer, to: allow.auto.create.topics }, { role: producer, fixed: "true" }]
  client.rack: [{ role: consumer, to: client.rack }, { role: producer }]
