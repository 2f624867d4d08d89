# The option functions of package kgo. One without an argument is set to true or false.
# Outside a `range`, NewClient refuses a value that Java takes.
settings:
  acks:
    to: RequiredAcks
    values: { all: AllISRAcks, "1": LeaderAck, "0": NoAck }
    also: { "1": { DisableIdempotentWrite: true }, "0": { DisableIdempotentWrite: true } }
  compression.type:
    to: ProducerBatchCompression
    values:
      { none: NoCompression, gzip: GzipCompression, snappy: SnappyCompression, lz4: Lz4Compression, zstd: ZstdCompression }
  enable.idempotence: { to: DisableIdempotentWrite, values: { "true": false, "false": true } }
  transactional.id: { to: TransactionalID }
  transaction.timeout.ms: { to: TransactionTimeout, unit: duration }
  partitioner: { to: RecordPartitioner, values: { murmur2_random: StickyKeyPartitioner, random: StickyPartitioner } }
  partitioner.ignore.keys: { fixed: "false" }
  linger.ms: { to: ProducerLinger, unit: duration, range: { max: 60000 } }
  # It also limits a single record, which batch.size does not.
  max.request.size: { to: ProducerBatchMaxBytes, range: { min: 512, max: 104857600 } }
  buffer.memory: { to: MaxBufferedBytes }
  queue.buffering.max.messages: { to: MaxBufferedRecords }
  retries: { to: RecordRetries }
  delivery.timeout.ms: { to: RecordDeliveryTimeout, unit: duration, range: { min: 1000 } }
  max.in.flight.requests.per.connection: { to: MaxProduceRequestsInflightPerBroker }

  auto.offset.reset: { to: ConsumeResetOffset, values: { earliest: AtStart, latest: AtEnd, none: AtCommitted } }
  enable.auto.commit: { to: DisableAutoCommit, values: { "true": false, "false": true } }
  auto.commit.interval.ms: { to: AutoCommitInterval, unit: duration, range: { min: 100 } }
  isolation.level:
    { to: FetchIsolationLevel, values: { read_uncommitted: ReadUncommitted, read_committed: ReadCommitted } }
  group.instance.id: { to: InstanceID }
  group.protocol: { fixed: classic, to: ServerSideBalancer, values: { consumer: true } }
  partition.assignment.strategy:
    to: Balancers
    values:
      range: RangeBalancer
      roundrobin: RoundRobinBalancer
      sticky: StickyBalancer
      cooperative-sticky: CooperativeStickyBalancer
  session.timeout.ms: { to: SessionTimeout, unit: duration }
  heartbeat.interval.ms: { to: HeartbeatInterval, unit: duration }
  max.poll.interval.ms: { to: RebalanceTimeout, unit: duration }
  fetch.min.bytes: { to: FetchMinBytes }
  fetch.max.bytes: { to: FetchMaxBytes, range: { max: 104857600 } }
  fetch.max.wait.ms: { to: FetchMaxWait, unit: duration, range: { min: 10 } }
  max.partition.fetch.bytes: { to: FetchMaxPartitionBytes }
  check.crcs: { fixed: "true", to: DisableFetchCRCValidation, values: { "false": true } }

  request.timeout.ms:
    - { role: producer, to: ProduceRequestTimeout, unit: duration }
    - { role: consumer, to: RequestTimeoutOverhead, unit: duration }
  retry.backoff.ms: { to: RetryBackoffFn, unit: duration }
  connections.max.idle.ms: { to: ConnIdleTimeout, unit: duration, range: { min: 100, max: 900000 } }
  socket.connection.setup.timeout.ms: { to: DialTimeout, unit: duration }
  metadata.max.age.ms: { to: MetadataMaxAge, unit: duration, range: { min: 10, max: 3600000 } }
  allow.auto.create.topics: { to: AllowAutoTopicCreation }
  client.rack: { role: consumer, to: Rack }
  api.version.request: { fixed: "true" }
  ssl.endpoint.identification.algorithm: { fixed: https }
  enable.ssl.certificate.verification: { fixed: "true" }
