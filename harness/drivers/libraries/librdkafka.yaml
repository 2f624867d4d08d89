# librdkafka, and every library that wraps it. Where it has two names for a property, the older one is used.
passthrough: librdkafka
text: true
settings:
  max.request.size: { to: message.max.bytes, range: { min: 1000, max: 1000000000 } }
  buffer.memory: { to: queue.buffering.max.kbytes, unit: kib }
  delivery.timeout.ms: { to: message.timeout.ms }
  batch.size: { to: batch.size, range: { min: 1 } }
  fetch.max.wait.ms: { to: fetch.wait.max.ms }
  send.buffer.bytes: { to: socket.send.buffer.bytes, range: { min: 0 } }
  receive.buffer.bytes: { to: socket.receive.buffer.bytes, range: { min: 0 } }
  connections.max.idle.ms: { to: connections.max.idle.ms, range: { min: 0 } }
  # Its own `metadata.max.age.ms` is when cached metadata is thrown away, not when it is refreshed.
  metadata.max.age.ms: { to: topic.metadata.refresh.interval.ms, range: { max: 3600000 } }
  # Its own `request.timeout.ms` is for Produce requests alone.
  request.timeout.ms:
    - { role: producer, to: request.timeout.ms }
    - { role: consumer, to: socket.timeout.ms, range: { max: 300000 } }
  auto.offset.reset: { to: auto.offset.reset, values: { earliest: earliest, latest: latest, none: error } }
  # It has no eager `sticky`.
  partition.assignment.strategy:
    to: partition.assignment.strategy
    values: { range: range, roundrobin: roundrobin, cooperative-sticky: cooperative-sticky }
  partitioner.class:
    to: partitioner
    values: { org.apache.kafka.clients.producer.internals.DefaultPartitioner: murmur2_random }
  partitioner.ignore.keys: { fixed: "false" }
  transaction.two.phase.commit.enable: { fixed: "false" }
  client.dns.lookup:
    to: client.dns.lookup
    values:
      use_all_dns_ips: use_all_dns_ips
      resolve_canonical_bootstrap_servers_only: resolve_canonical_bootstrap_servers_only
