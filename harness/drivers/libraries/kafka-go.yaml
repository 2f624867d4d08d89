# Fields of Writer and Transport, or of ReaderConfig and Dialer. AutoCommit is the driver's: see docs/clients/go.md.
settings:
  acks: { to: RequiredAcks, values: { all: all, "1": one, "0": none } }
  compression.type: { fixed: none, to: Compression }
  enable.idempotence: { fixed: "false" }
  partitioner:
    to: Balancer
    values:
      consistent: ConsistentCRC32
      consistent_random: CRC32Balancer
      murmur2: ConsistentMurmur2
      murmur2_random: Murmur2Balancer
      fnv1a_random: Hash
  # Zero would mean the default of a second.
  linger.ms: { to: BatchTimeout, unit: duration, range: { min: 0.001 } }
  batch.num.messages: { to: BatchSize }
  max.request.size: { to: BatchBytes }
  max.in.flight.requests.per.connection: { fixed: "1" }
  # MaxAttempts counts the first attempt too.
  retries: { to: MaxAttempts, values: { "0": 1, "1": 2, "2": 3, "3": 4, "5": 6, "10": 11, "2147483647": 2147483647 } }

  auto.offset.reset: { to: StartOffset, values: { earliest: -2, latest: -1 } }
  enable.auto.commit: { to: AutoCommit }
  auto.commit.interval.ms: { to: CommitInterval, unit: duration }
  isolation.level: { to: IsolationLevel, values: { read_uncommitted: 0, read_committed: 1 } }
  group.protocol: { fixed: classic }
  partition.assignment.strategy:
    { to: GroupBalancers, values: { range: RangeGroupBalancer, roundrobin: RoundRobinGroupBalancer } }
  session.timeout.ms: { to: SessionTimeout, unit: duration }
  heartbeat.interval.ms: { to: HeartbeatInterval, unit: duration }
  max.poll.interval.ms: { to: RebalanceTimeout, unit: duration }
  fetch.min.bytes: { to: MinBytes }
  # It is also the socket's deadline, which below a second leaves the broker only a quarter of it to answer.
  fetch.max.wait.ms: { to: MaxWait, unit: duration, least-preferred: 1500 }
  max.partition.fetch.bytes: { to: MaxBytes }
  queued.min.messages: { to: QueueCapacity }

  request.timeout.ms: { role: producer, to: WriteTimeout, unit: duration }
  retry.backoff.ms:
    - { role: producer, to: WriteBackoffMin, unit: duration }
    - { role: consumer, to: [ReadBackoffMin, JoinGroupBackoff], unit: duration }
  retry.backoff.max.ms:
    - { role: producer, to: WriteBackoffMax, unit: duration }
    - { role: consumer, to: ReadBackoffMax, unit: duration }
  connections.max.idle.ms: { role: producer, to: IdleTimeout, unit: duration }
  socket.connection.setup.timeout.ms:
    - { role: producer, to: DialTimeout, unit: duration }
    - { role: consumer, to: Timeout, unit: duration }
  metadata.max.age.ms:
    - { role: producer, to: MetadataTTL, unit: duration }
    - { role: consumer, to: PartitionWatchInterval, unit: duration }
  allow.auto.create.topics: { role: producer, to: AllowAutoTopicCreation }
  api.version.request: { fixed: "true" }
  ssl.endpoint.identification.algorithm: { fixed: https }
  enable.ssl.certificate.verification: { fixed: "true" }
