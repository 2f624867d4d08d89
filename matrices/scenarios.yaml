# These suites on an old and a new broker, with two libraries that also play each other's peer. wide.yaml has the rest.
name: scenarios
brokers: [2.8, 4.4]
clients: [rdkafka, java]
scenarios: [core, records, groups, scaling, delivery, faults, failover, interop, applications]
expect:
  - client: rdkafka
    scenario: java-partitioning
    verdict: fail
    reason: librdkafka hashes keys with CRC-32 unless partitioner is murmur2_random.
  - scenario: same-partitioning
    verdict: fail
    reason: librdkafka hashes keys with CRC-32, and the Java client with murmur2.
  - client: rdkafka
    broker: "<4"
    scenario: consumer-protocol
    verdict: fail
    reason: librdkafka takes a coordinator without KIP-848 for dead and looks for another for ever, without an error.
  - client: rdkafka
    scenario: close-with-backlog
    verdict: fail
    reason: Dropping the crate's consumer polls and discards the fetched records, and the last automatic commit covers them.
