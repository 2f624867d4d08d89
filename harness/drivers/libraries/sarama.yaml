# Fields of sarama.Config. A name that starts with New is one of sarama's functions.
settings:
  acks: { to: Producer.RequiredAcks, values: { all: -1, "1": 1, "0": 0 } }
  compression.type: { to: Producer.Compression, values: { none: 0, gzip: 1, snappy: 2, lz4: 3, zstd: 4 } }
  compression.level: { to: Producer.CompressionLevel, range: { min: 0 } }
  enable.idempotence:
    { to: Producer.Idempotent, also: { "true": { Net.MaxOpenRequests: 1, Producer.RequiredAcks: -1 } } }
  transactional.id: { to: Producer.Transaction.ID }
  transaction.timeout.ms: { to: Producer.Transaction.Timeout, unit: duration }
  partitioner:
    to: Producer.Partitioner
    values:
      random: NewRandomPartitioner
      consistent_random: NewConsistentCRCHashPartitioner
      murmur2_random: NewMurmur2Partitioner
      fnv1a_random: NewHashPartitioner
  partitioner.ignore.keys: { fixed: "false" }
  linger.ms: { to: Producer.Flush.Frequency, unit: duration }
  # Not Flush.Bytes: without a frequency, that would hold a small batch back for ever. So batch.size has no match.
  batch.num.messages: { to: Producer.Flush.MaxMessages }
  max.request.size: { to: Producer.MaxMessageBytes }
  # It allocates 32 bytes for each retry of each partition, which for Java's default is 64 GiB.
  retries: { to: Producer.Retry.Max, range: { max: 10000 } }
  max.in.flight.requests.per.connection: { to: Net.MaxOpenRequests }

  auto.offset.reset: { to: Consumer.Offsets.Initial, values: { earliest: -2, latest: -1 } }
  enable.auto.commit: { to: Consumer.Offsets.AutoCommit.Enable }
  auto.commit.interval.ms: { to: Consumer.Offsets.AutoCommit.Interval, unit: duration, range: { min: 1 } }
  isolation.level: { to: Consumer.IsolationLevel, values: { read_uncommitted: 0, read_committed: 1 } }
  group.instance.id: { to: Consumer.Group.InstanceId }
  group.protocol: { fixed: classic }
  partition.assignment.strategy:
    to: Consumer.Group.Rebalance.GroupStrategies
    values:
      range: NewBalanceStrategyRange
      roundrobin: NewBalanceStrategyRoundRobin
      sticky: NewBalanceStrategySticky
      cooperative-sticky: NewBalanceStrategyCooperativeSticky
  session.timeout.ms: { to: Consumer.Group.Session.Timeout, unit: duration }
  heartbeat.interval.ms: { to: Consumer.Group.Heartbeat.Interval, unit: duration }
  max.poll.interval.ms: { to: Consumer.Group.Rebalance.Timeout, unit: duration }
  fetch.min.bytes: { to: Consumer.Fetch.Min, range: { min: 1 } }
  fetch.max.bytes: { to: Consumer.Fetch.MaxBytes }
  fetch.max.wait.ms: { to: Consumer.MaxWaitTime, unit: duration, range: { min: 1 } }
  max.partition.fetch.bytes: { to: Consumer.Fetch.Default }
  check.crcs: { fixed: "true" }

  request.timeout.ms:
    - { role: producer, to: Producer.Timeout, unit: duration }
    - { role: consumer, to: Net.ReadTimeout, unit: duration }
  retry.backoff.ms:
    - { role: producer, to: Producer.Retry.Backoff, unit: duration }
    - { role: consumer, to: Consumer.Retry.Backoff, unit: duration }
  socket.timeout.ms: { to: [Net.ReadTimeout, Net.WriteTimeout], unit: duration }
  socket.connection.setup.timeout.ms: { to: Net.DialTimeout, unit: duration }
  metadata.max.age.ms: { to: Metadata.RefreshFrequency, unit: duration }
  allow.auto.create.topics: { to: Metadata.AllowAutoTopicCreation }
  client.rack: { to: RackID }
  api.version.request: { to: ApiVersionsRequest }
  ssl.endpoint.identification.algorithm: { fixed: https }
  enable.ssl.certificate.verification: { fixed: "true" }
