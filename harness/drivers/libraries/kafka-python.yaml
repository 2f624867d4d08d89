# kafka-python's keyword options. The driver answers `unsupported` for one that the loaded version lacks.
settings:
  request.timeout.ms: { to: request_timeout_ms }
  retry.backoff.ms: { to: retry_backoff_ms }
  reconnect.backoff.ms: { to: reconnect_backoff_ms }
  reconnect.backoff.max.ms: { to: reconnect_backoff_max_ms }
  metadata.max.age.ms: { to: metadata_max_age_ms }
  # Java's -1 and librdkafka's 0 mean "never". Here they would close a connection as soon as it is idle.
  connections.max.idle.ms: { to: connections_max_idle_ms, range: { min: 1 } }
  send.buffer.bytes: { to: send_buffer_bytes, range: { min: 1 } }
  receive.buffer.bytes: { to: receive_buffer_bytes, range: { min: 1 } }
  client.dns.lookup: { to: client_dns_lookup }
  allow.auto.create.topics: { to: allow_auto_create_topics }
  max.in.flight.requests.per.connection: { to: max_in_flight_requests_per_connection }
  ssl.endpoint.identification.algorithm: { to: ssl_check_hostname, values: { https: true, none: false } }

  acks: { to: acks, values: { all: all, "1": 1, "0": 0 } }
  compression.type: { to: compression_type }
  retries: { to: retries }
  batch.size: { to: batch_size }
  linger.ms: { to: linger_ms }
  buffer.memory: { to: buffer_memory }
  max.block.ms: { to: max_block_ms }
  max.request.size: { to: max_request_size }
  delivery.timeout.ms: { to: delivery_timeout_ms, range: { min: 1 } }
  enable.idempotence: { to: enable_idempotence }
  transactional.id: { to: transactional_id }
  transaction.timeout.ms: { to: transaction_timeout_ms }
  partitioner: { fixed: murmur2_random }

  auto.offset.reset: { to: auto_offset_reset, values: { earliest: earliest, latest: latest, none: none } }
  enable.auto.commit: { to: enable_auto_commit }
  auto.commit.interval.ms: { to: auto_commit_interval_ms }
  session.timeout.ms: { to: session_timeout_ms }
  heartbeat.interval.ms: { to: heartbeat_interval_ms }
  max.poll.interval.ms: { to: max_poll_interval_ms }
  max.poll.records: { to: max_poll_records }
  fetch.min.bytes: { to: fetch_min_bytes }
  fetch.max.bytes: { to: fetch_max_bytes }
  fetch.max.wait.ms: { to: fetch_max_wait_ms }
  max.partition.fetch.bytes: { to: max_partition_fetch_bytes }
  check.crcs: { to: check_crcs }
  exclude.internal.topics: { to: exclude_internal_topics }
  isolation.level: { to: isolation_level }
  client.rack: { to: client_rack }
  group.instance.id: { to: group_instance_id }
  group.protocol: { fixed: classic }
  partition.assignment.strategy:
    to: partition_assignment_strategy
    values: { range: range, roundrobin: roundrobin, sticky: sticky, cooperative-sticky: cooperative-sticky }
