# The client properties that the Java client (0.10.0 on) and librdkafka (1.0 on) know, by Java's name where it has one.
#
#   role          producer or consumer; both unless given
#   type          integer, decimal, boolean or list; text unless given
#   values        all that it can be, in the spelling that the tables in libraries/ use
#   spellings     other spellings of those values
#   pattern       a regular expression for further values, which hold a parameter
#   aliases       librdkafka's names for it; `alias-in-kib` counts KiB where the property counts bytes
#   only          java or librdkafka, where the other does not know this name, or reads it with another meaning
#   tuning        a library that cannot express it still gives an answer that counts

properties:
  # What a producer promises
  acks: { role: producer, values: [all, 1, 0], spellings: { -1: all }, aliases: request.required.acks }
  compression.type: { role: producer, values: [none, gzip, snappy, lz4, zstd], aliases: compression.codec }
  enable.idempotence: { role: producer, type: boolean }
  transactional.id: { role: producer }
  transaction.two.phase.commit.enable: { role: producer, type: boolean, only: java }
  partitioner.ignore.keys: { role: producer, type: boolean, only: java }
  internal.auto.downgrade.txn.commit: { role: producer, type: boolean, only: java }
  partitioner.class: { role: producer, only: java }
  partitioner:
    role: producer
    only: librdkafka
    values: [random, consistent, consistent_random, murmur2, murmur2_random, fnv1a, fnv1a_random]
  enable.gapless.guarantee: { role: producer, type: boolean, only: librdkafka }
  queuing.strategy: { role: producer, only: librdkafka, values: [fifo, lifo] }

  # A producer's tuning
  batch.size: { role: producer, type: integer, tuning: true }
  transaction.timeout.ms: { role: producer, type: integer, tuning: true }
  linger.ms: { role: producer, type: decimal, tuning: true, aliases: queue.buffering.max.ms }
  retries: { role: producer, type: integer, tuning: true, aliases: message.send.max.retries }
  delivery.timeout.ms: { role: producer, type: integer, tuning: true, aliases: message.timeout.ms }
  max.in.flight.requests.per.connection: { role: producer, type: integer, tuning: true, aliases: max.in.flight }
  max.request.size: { role: producer, type: integer, only: java, tuning: true, aliases: message.max.bytes }
  buffer.memory: { role: producer, type: integer, only: java, tuning: true, alias-in-kib: queue.buffering.max.kbytes }
  buffer.memory.allocation.strategy: { role: producer, only: java, tuning: true }
  max.block.ms: { role: producer, type: integer, only: java, tuning: true }
  metadata.max.idle.ms: { role: producer, type: integer, only: java, tuning: true }
  metadata.fetch.timeout.ms: { role: producer, type: integer, only: java, tuning: true }
  timeout.ms: { role: producer, type: integer, only: java, tuning: true }
  partitioner.availability.timeout.ms: { role: producer, type: integer, only: java, tuning: true }
  compression.gzip.level: { role: producer, type: integer, only: java, tuning: true }
  compression.zstd.level: { role: producer, type: integer, only: java, tuning: true }
  compression.lz4.level: { role: producer, type: integer, only: java, tuning: true }
  block.on.buffer.full: { role: producer, type: boolean, only: java, tuning: true }
  partitioner.adaptive.partitioning.enable: { role: producer, type: boolean, only: java, tuning: true }
  partitioner.rack.aware: { role: producer, type: boolean, only: java, tuning: true }
  queue.buffering.max.messages: { role: producer, type: integer, only: librdkafka, tuning: true }
  queue.buffering.backpressure.threshold: { role: producer, type: integer, only: librdkafka, tuning: true }
  batch.num.messages: { role: producer, type: integer, only: librdkafka, tuning: true }
  sticky.partitioning.linger.ms: { role: producer, type: integer, only: librdkafka, tuning: true }
  compression.level: { role: producer, type: integer, only: librdkafka, tuning: true }
  produce.offset.report: { role: producer, type: boolean, only: librdkafka, tuning: true }

  # What a consumer promises
  auto.offset.reset:
    role: consumer
    values: [earliest, latest, none]
    spellings: { smallest: earliest, beginning: earliest, largest: latest, end: latest, error: none }
    # From Java 4.0, with an ISO 8601 duration.
    pattern: '^by_duration:(?i)P(\d+D|(\d+D)?T(\d+[HM]|\d+([.,]\d*)?S)+)$'
  enable.auto.commit: { role: consumer, type: boolean }
  isolation.level: { role: consumer, values: [read_uncommitted, read_committed] }
  group.instance.id: { role: consumer }
  group.remote.assignor: { role: consumer }
  group.protocol: { role: consumer, values: [classic, consumer] }
  partition.assignment.strategy:
    role: consumer
    type: list
    values: [range, roundrobin, sticky, cooperative-sticky]
    spellings:
      org.apache.kafka.clients.consumer.RangeAssignor: range
      org.apache.kafka.clients.consumer.RoundRobinAssignor: roundrobin
      org.apache.kafka.clients.consumer.StickyAssignor: sticky
      org.apache.kafka.clients.consumer.CooperativeStickyAssignor: cooperative-sticky
  group.protocol.type: { role: consumer, only: librdkafka }
  offset.store.method: { role: consumer, only: librdkafka, values: [none, file, broker] }

  # A consumer's tuning
  session.timeout.ms: { role: consumer, type: integer, tuning: true }
  heartbeat.interval.ms: { role: consumer, type: integer, tuning: true }
  max.poll.interval.ms: { role: consumer, type: integer, tuning: true }
  auto.commit.interval.ms: { role: consumer, type: integer, tuning: true }
  fetch.min.bytes: { role: consumer, type: integer, tuning: true }
  fetch.max.bytes: { role: consumer, type: integer, tuning: true }
  fetch.max.wait.ms: { role: consumer, type: integer, only: java, tuning: true, aliases: fetch.wait.max.ms }
  max.partition.fetch.bytes: { role: consumer, type: integer, tuning: true, aliases: fetch.message.max.bytes }
  check.crcs: { role: consumer, type: boolean, tuning: true }
  max.poll.records: { role: consumer, type: integer, only: java, tuning: true }
  default.api.timeout.ms: { role: consumer, type: integer, only: java, tuning: true }
  exclude.internal.topics: { role: consumer, type: boolean, only: java, tuning: true }
  internal.leave.group.on.close: { role: consumer, type: boolean, only: java, tuning: true }
  internal.throw.on.fetch.stable.offset.unsupported: { role: consumer, type: boolean, only: java, tuning: true }
  share.acknowledgement.mode: { role: consumer, only: java, tuning: true }
  share.acquire.mode: { role: consumer, only: java, tuning: true }
  message.max.bytes: { role: consumer, type: integer, only: librdkafka, tuning: true }
  coordinator.query.interval.ms: { role: consumer, type: integer, only: librdkafka, tuning: true }
  queued.min.messages: { role: consumer, type: integer, only: librdkafka, tuning: true }
  queued.max.messages.kbytes: { role: consumer, type: integer, only: librdkafka, tuning: true }
  fetch.queue.backoff.ms: { role: consumer, type: integer, only: librdkafka, tuning: true }
  fetch.error.backoff.ms: { role: consumer, type: integer, only: librdkafka, tuning: true }
  offset.store.sync.interval.ms: { role: consumer, type: integer, only: librdkafka, tuning: true }
  consume.callback.max.messages: { role: consumer, type: integer, only: librdkafka, tuning: true }
  enable.auto.offset.store: { role: consumer, type: boolean, only: librdkafka, tuning: true }
  enable.partition.eof: { role: consumer, type: boolean, only: librdkafka, tuning: true }
  auto.commit.enable: { role: consumer, type: boolean, only: librdkafka, tuning: true }

  # How a client speaks to a broker
  api.version.request: { type: boolean, only: librdkafka }
  broker.version.fallback: { only: librdkafka }
  builtin.features: { only: librdkafka }
  ssl.endpoint.identification.algorithm: { values: [https, none], spellings: { "": none } }
  ssl.cipher.suites: { type: text }
  ssl.protocol: { only: java }
  ssl.enabled.protocols: { only: java }
  ssl.curves.list: { only: librdkafka }
  ssl.sigalgs.list: { only: librdkafka }
  enable.ssl.certificate.verification: { type: boolean, only: librdkafka }

  # The tuning of both roles
  request.timeout.ms: { type: integer, tuning: true }
  retry.backoff.ms: { type: integer, tuning: true }
  retry.backoff.max.ms: { type: integer, tuning: true }
  reconnect.backoff.ms: { type: integer, tuning: true }
  reconnect.backoff.max.ms: { type: integer, tuning: true }
  connections.max.idle.ms: { type: integer, tuning: true }
  socket.connection.setup.timeout.ms: { type: integer, tuning: true }
  metadata.recovery.rebootstrap.trigger.ms: { type: integer, tuning: true }
  metadata.max.age.ms: { type: integer, only: java, tuning: true, aliases: topic.metadata.refresh.interval.ms }
  send.buffer.bytes: { type: integer, only: java, tuning: true, aliases: socket.send.buffer.bytes }
  receive.buffer.bytes: { type: integer, only: java, tuning: true, aliases: socket.receive.buffer.bytes }
  allow.auto.create.topics: { type: boolean, tuning: true }
  enable.metrics.push: { type: boolean, tuning: true }
  client.rack: { tuning: true }
  client.dns.lookup: { tuning: true, values: [default, use_all_dns_ips, resolve_canonical_bootstrap_servers_only] }
  metadata.recovery.strategy: { tuning: true, values: [none, rebootstrap] }
  socket.connection.setup.timeout.max.ms: { type: integer, only: java, tuning: true }
  bootstrap.resolve.timeout.ms: { type: integer, only: java, tuning: true }
  metrics.num.samples: { type: integer, only: java, tuning: true }
  metrics.sample.window.ms: { type: integer, only: java, tuning: true }
  auto.include.jmx.reporter: { type: boolean, only: java, tuning: true }
  metadata.cluster.check.enable: { type: boolean, only: java, tuning: true }
  metrics.recording.level: { only: java, tuning: true }
  ssl.keymanager.algorithm: { only: java, tuning: true }
  ssl.trustmanager.algorithm: { only: java, tuning: true }
  ssl.secure.random.implementation: { only: java, tuning: true }
  message.copy.max.bytes: { type: integer, only: librdkafka, tuning: true }
  receive.message.max.bytes: { type: integer, only: librdkafka, tuning: true }
  metadata.request.timeout.ms: { type: integer, only: librdkafka, tuning: true }
  topic.metadata.refresh.fast.interval.ms: { type: integer, only: librdkafka, tuning: true }
  topic.metadata.refresh.fast.cnt: { type: integer, only: librdkafka, tuning: true }
  topic.metadata.propagation.max.ms: { type: integer, only: librdkafka, tuning: true }
  socket.timeout.ms: { type: integer, only: librdkafka, tuning: true }
  socket.blocking.max.ms: { type: integer, only: librdkafka, tuning: true }
  socket.max.fails: { type: integer, only: librdkafka, tuning: true }
  broker.address.ttl: { type: integer, only: librdkafka, tuning: true }
  reconnect.backoff.jitter.ms: { type: integer, only: librdkafka, tuning: true }
  statistics.interval.ms: { type: integer, only: librdkafka, tuning: true }
  log_level: { type: integer, only: librdkafka, tuning: true }
  api.version.request.timeout.ms: { type: integer, only: librdkafka, tuning: true }
  api.version.fallback.ms: { type: integer, only: librdkafka, tuning: true }
  topic.metadata.refresh.sparse: { type: boolean, only: librdkafka, tuning: true }
  socket.keepalive.enable: { type: boolean, only: librdkafka, tuning: true }
  socket.nagle.disable: { type: boolean, only: librdkafka, tuning: true }
  log.thread.name: { type: boolean, only: librdkafka, tuning: true }
  log.connection.close: { type: boolean, only: librdkafka, tuning: true }
  enable.random.seed: { type: boolean, only: librdkafka, tuning: true }
  topic.blacklist: { only: librdkafka, tuning: true }
  debug: { only: librdkafka, tuning: true }
  client.software.name: { only: librdkafka, tuning: true }
  client.software.version: { only: librdkafka, tuning: true }
  broker.address.family: { only: librdkafka, tuning: true, values: [any, v4, v6] }

# The harness decides these. A value in a config is overridden, and listed as such.
harness:
  # Addresses and ids
  - bootstrap.servers
  - metadata.broker.list
  - client.id
  - group.id
  # The application's own classes and files, which no driver has
  - key.serializer
  - value.serializer
  - key.deserializer
  - value.deserializer
  - schema.registry.url
  - basic.auth.credentials.source
  - basic.auth.user.info
  - specific.avro.reader
  - auto.register.schemas
  - interceptor.classes
  - metric.reporters
  - config.providers
  - security.providers
  - plugin.library.paths
  - offset.store.path
  # How a driver hears from its library
  - delivery.report.only.error
  - enabled_events
  - log.queue
  - internal.termination.signal
  # Security, which is an axis of the matrix
  - security.protocol
  - ssl.provider
  - ssl.providers
  - ssl.engine.factory.class
  - ssl.engine.location
  - ssl.engine.id
  - ssl.key.location
  - ssl.key.password
  - ssl.key.pem
  - ssl.certificate.location
  - ssl.certificate.pem
  - ssl.ca.location
  - ssl.ca.pem
  - ssl.ca.certificate.stores
  - ssl.crl.location
  - ssl.keystore.type
  - ssl.keystore.location
  - ssl.keystore.password
  - ssl.keystore.key
  - ssl.keystore.certificate.chain
  - ssl.truststore.type
  - ssl.truststore.location
  - ssl.truststore.password
  - ssl.truststore.certificates
  - https.ca.location
  - https.ca.pem
  - enable.sasl.oauthbearer.unsecure.jwt
  - sasl.mechanism
  - sasl.mechanisms
  - sasl.username
  - sasl.password
  - sasl.jaas.config
  - sasl.client.callback.handler.class
  - sasl.login.class
  - sasl.login.callback.handler.class
  - sasl.login.connect.timeout.ms
  - sasl.login.read.timeout.ms
  - sasl.login.retry.backoff.ms
  - sasl.login.retry.backoff.max.ms
  - sasl.login.refresh.buffer.seconds
  - sasl.login.refresh.min.period.seconds
  - sasl.login.refresh.window.factor
  - sasl.login.refresh.window.jitter
  - sasl.kerberos.service.name
  - sasl.kerberos.principal
  - sasl.kerberos.keytab
  - sasl.kerberos.kinit.cmd
  - sasl.kerberos.min.time.before.relogin
  - sasl.kerberos.ticket.renew.jitter
  - sasl.kerberos.ticket.renew.window.factor
  - sasl.oauthbearer.config
  - sasl.oauthbearer.method
  - sasl.oauthbearer.client.id
  - sasl.oauthbearer.client.secret
  - sasl.oauthbearer.client.credentials.client.id
  - sasl.oauthbearer.client.credentials.client.secret
  - sasl.oauthbearer.scope
  - sasl.oauthbearer.scope.claim.name
  - sasl.oauthbearer.sub.claim.name
  - sasl.oauthbearer.extensions
  - sasl.oauthbearer.grant.type
  - sasl.oauthbearer.token.endpoint.url
  - sasl.oauthbearer.header.urlencode
  - sasl.oauthbearer.clock.skew.seconds
  - sasl.oauthbearer.expected.audience
  - sasl.oauthbearer.expected.issuer
  - sasl.oauthbearer.allow.unverified.audience
  - sasl.oauthbearer.allow.unverified.issuer
  - sasl.oauthbearer.jwks.endpoint.url
  - sasl.oauthbearer.jwks.endpoint.refresh.ms
  - sasl.oauthbearer.jwks.endpoint.retry.backoff.ms
  - sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms
  - sasl.oauthbearer.jwt.retriever.class
  - sasl.oauthbearer.jwt.validator.class
  - sasl.oauthbearer.metadata.authentication.type
  - sasl.oauthbearer.assertion.algorithm
  - sasl.oauthbearer.assertion.file
  - sasl.oauthbearer.assertion.template.file
  - sasl.oauthbearer.assertion.jwt.template.file
  - sasl.oauthbearer.assertion.private.key.file
  - sasl.oauthbearer.assertion.private.key.passphrase
  - sasl.oauthbearer.assertion.private.key.pem
  - sasl.oauthbearer.assertion.claim.aud
  - sasl.oauthbearer.assertion.claim.exp.seconds
  - sasl.oauthbearer.assertion.claim.iss
  - sasl.oauthbearer.assertion.claim.jti.include
  - sasl.oauthbearer.assertion.claim.nbf.seconds
  - sasl.oauthbearer.assertion.claim.sub
