# The names are keywords of Kafka.new, producer, async_producer, consumer, subscribe and each_batch.
# The driver hands each to the method that takes it.
settings:
  socket.connection.setup.timeout.ms: { to: connect_timeout, unit: seconds }
  request.timeout.ms:
    - { role: producer, to: ack_timeout, unit: seconds }
    - { role: consumer, to: socket_timeout, unit: seconds }
  ssl.endpoint.identification.algorithm: { to: ssl_verify_hostname, values: { https: true, none: false, "": false } }

  acks: { to: required_acks, values: { all: -1, "1": 1, "0": 0 } }
  compression.type: { to: compression_codec }
  retries: { to: max_retries }
  retry.backoff.ms:
    - { role: producer, to: retry_backoff, unit: seconds }
  buffer.memory: { to: max_buffer_bytesize }
  enable.idempotence: { to: idempotent }
  transactional.id: { to: transactional_id }
  transaction.timeout.ms: { to: transactional_timeout, unit: seconds }
  partitioner: { to: hash_function, values: { consistent_random: crc32, murmur2_random: murmur2 } }

  session.timeout.ms: { to: session_timeout, unit: seconds }
  heartbeat.interval.ms: { to: heartbeat_interval, unit: seconds }
  max.poll.interval.ms: { to: rebalance_timeout, unit: seconds }
  auto.offset.reset: { to: start_from_beginning, values: { earliest: true, latest: false } }
  # The library commits only what has been marked as processed.
  enable.auto.commit: { to: automatically_mark_as_processed }
  auto.commit.interval.ms: { to: offset_commit_interval, unit: seconds }
  # How often a pattern is matched against the cluster's topics. By default it never is again.
  metadata.max.age.ms:
    - { role: consumer, to: refresh_topic_interval, unit: seconds }
  fetch.min.bytes: { to: min_bytes }
  fetch.max.bytes: { to: max_bytes }
  fetch.max.wait.ms: { to: max_wait_time, unit: seconds }
  max.partition.fetch.bytes: { to: max_bytes_per_partition }
  # From 0.7 on. Earlier releases know no transactions, and do not claim `read-committed`.
  isolation.level: { fixed: read_committed }
  partition.assignment.strategy: { fixed: roundrobin }
  group.protocol: { fixed: classic }
