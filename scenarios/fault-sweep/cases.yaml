# The cases of the fault sweep: for each workload in this folder, the requests and the faults that meet them.
#
# A fault is `cut`, `lose-reply`, `throttle`, an error in place of the request, or `ERROR applied` for one that comes
# after the broker has carried the request out. A request that changes nothing has no `lose-reply`: a client cannot
# tell that from `cut`.
writing:
  Produce:
    - NOT_LEADER_OR_FOLLOWER
    - UNKNOWN_TOPIC_OR_PARTITION
    - NOT_ENOUGH_REPLICAS
    - NOT_ENOUGH_REPLICAS_AFTER_APPEND applied
    - REQUEST_TIMED_OUT applied
    - throttle
    - cut
    - lose-reply
writing-in-order:
  Produce: [NOT_LEADER_OR_FOLLOWER, NOT_ENOUGH_REPLICAS, cut]
writing-idempotently:
  Produce:
    - NOT_LEADER_OR_FOLLOWER
    - NOT_ENOUGH_REPLICAS
    - NOT_LEADER_OR_FOLLOWER applied
    - REQUEST_TIMED_OUT applied
    - cut
    - lose-reply
finding-the-leader:
  Metadata: [LEADER_NOT_AVAILABLE applied, cut]
starting-to-write:
  ApiVersions: [cut]
  SaslAuthenticate: [cut]
  Metadata: [LEADER_NOT_AVAILABLE applied, throttle, cut]
starting-idempotently:
  InitProducerId: [COORDINATOR_LOAD_IN_PROGRESS, lose-reply]
reading:
  Fetch:
    - NOT_LEADER_OR_FOLLOWER
    - UNKNOWN_TOPIC_OR_PARTITION
    - UNKNOWN_LEADER_EPOCH
    - FETCH_SESSION_ID_NOT_FOUND
    - throttle
    - cut
    - lose-reply
following-the-leader:
  Metadata: [LEADER_NOT_AVAILABLE applied, cut]
joining:
  ApiVersions: [cut]
  Metadata: [LEADER_NOT_AVAILABLE applied, cut]
  FindCoordinator: [COORDINATOR_NOT_AVAILABLE, throttle, cut]
  JoinGroup: [NOT_COORDINATOR, COORDINATOR_NOT_AVAILABLE, COORDINATOR_LOAD_IN_PROGRESS, throttle, cut]
  SyncGroup: [NOT_COORDINATOR, COORDINATOR_NOT_AVAILABLE, REBALANCE_IN_PROGRESS, throttle, cut, lose-reply]
  OffsetFetch: [NOT_COORDINATOR, COORDINATOR_LOAD_IN_PROGRESS, throttle, cut]
finding-the-start:
  ListOffsets: [NOT_LEADER_OR_FOLLOWER, UNKNOWN_TOPIC_OR_PARTITION, throttle, cut]
staying:
  Heartbeat: [NOT_COORDINATOR, COORDINATOR_NOT_AVAILABLE, REBALANCE_IN_PROGRESS, throttle, cut]
finding-the-coordinator:
  FindCoordinator: [COORDINATOR_NOT_AVAILABLE, cut]
staying-by-kip-848:
  ConsumerGroupHeartbeat: [NOT_COORDINATOR, COORDINATOR_LOAD_IN_PROGRESS, throttle, cut, lose-reply]
rejoining:
  JoinGroup: [NOT_COORDINATOR, lose-reply]
  SyncGroup: [REBALANCE_IN_PROGRESS]
committing:
  OffsetCommit:
    - NOT_COORDINATOR
    - COORDINATOR_NOT_AVAILABLE
    - COORDINATOR_LOAD_IN_PROGRESS
    - REQUEST_TIMED_OUT applied
    - throttle
    - cut
    - lose-reply
committing-async:
  OffsetCommit: [NOT_COORDINATOR, cut]
committing-without-joining:
  FindCoordinator: [COORDINATOR_NOT_AVAILABLE]
auto-committing:
  OffsetCommit: [NOT_COORDINATOR, COORDINATOR_LOAD_IN_PROGRESS, cut]
leaving:
  LeaveGroup: [NOT_COORDINATOR, cut]
transacting:
  FindCoordinator: [COORDINATOR_NOT_AVAILABLE]
  InitProducerId: [NOT_COORDINATOR, COORDINATOR_LOAD_IN_PROGRESS, CONCURRENT_TRANSACTIONS, lose-reply]
  AddPartitionsToTxn: [NOT_COORDINATOR, COORDINATOR_LOAD_IN_PROGRESS, CONCURRENT_TRANSACTIONS, lose-reply]
  Produce: [NOT_LEADER_OR_FOLLOWER, lose-reply]
  EndTxn:
    - NOT_COORDINATOR
    - COORDINATOR_LOAD_IN_PROGRESS
    - CONCURRENT_TRANSACTIONS
    - COORDINATOR_NOT_AVAILABLE applied
    - throttle
    - cut
    - lose-reply
aborting:
  Produce: [lose-reply]
  EndTxn: [NOT_COORDINATOR, lose-reply]
transforming:
  AddOffsetsToTxn: [NOT_COORDINATOR, COORDINATOR_LOAD_IN_PROGRESS, CONCURRENT_TRANSACTIONS, lose-reply]
  TxnOffsetCommit: [NOT_COORDINATOR, COORDINATOR_LOAD_IN_PROGRESS, REQUEST_TIMED_OUT applied, cut]
listing-offsets:
  ListOffsets: [NOT_LEADER_OR_FOLLOWER, cut]
listing-group-offsets:
  FindCoordinator: [COORDINATOR_NOT_AVAILABLE]
  OffsetFetch: [NOT_COORDINATOR, COORDINATOR_LOAD_IN_PROGRESS]
