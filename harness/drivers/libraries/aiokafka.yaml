# aiokafka's keyword options. The driver answers `unsupported` for one that the loaded version lacks.
settings:
  request.timeout.ms: { to: request_timeout_ms }
  retry.backoff.ms: { to: retry_backoff_ms }
  metadata.max.age.ms: { to: metadata_max_age_ms }
  # Java's -1 and librdkafka's 0 mean "never". Here they would close a connection as soon as it is idle.
  connections.max.idle.ms: { to: connections_max_idle_ms, range: { min: 1 } }

  acks: { to: acks, values: { all: all, "1": 1, "0": 0 } }
  compression.type: { to: compression_type }
  batch.size: { to: max_batch_size }
  linger.ms: { to: linger_ms }
  max.request.size: { to: max_request_size }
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
    values: { range: range, roundrobin: roundrobin, sticky: sticky }
