//! The kafka-protocol crate is the oracle for the versions that it has.

use bytes::Bytes;
use kafka_protocol::messages::*;
use kafka_protocol::protocol::{self, Decodable, Encodable, HeaderVersion, StrBytes};
use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::model::kafka::Record;
use crate::model::kafka::trace::Facts;
use crate::wire::records::encode;
use crate::wire::seeded;

pub fn framed(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_be_bytes(), body].concat()
}

pub fn request_frame<R: protocol::Request>(request: &R, version: i16, correlation: i32, client: &str) -> Vec<u8> {
    let mut body = Vec::new();
    RequestHeader::default()
        .with_request_api_key(R::KEY)
        .with_request_api_version(version)
        .with_correlation_id(correlation)
        .with_client_id((!client.is_empty()).then(|| client.to_owned().into()))
        .encode(&mut body, R::header_version(version))
        .unwrap();
    request.encode(&mut body, version).unwrap();
    framed(&body)
}

pub fn reply_frame<R: Encodable + HeaderVersion>(reply: &R, version: i16, correlation: i32) -> Vec<u8> {
    let mut body = Vec::new();
    ResponseHeader::default().with_correlation_id(correlation).encode(&mut body, R::header_version(version)).unwrap();
    reply.encode(&mut body, version).unwrap();
    framed(&body)
}

pub fn name<T: From<StrBytes>>(text: &str) -> T {
    StrBytes::from_string(text.to_owned()).into()
}

fn batch() -> Bytes {
    encode(&[Record::default(), Record::default()], 2, None)
}

pub fn produce(topic: &str, acks: i16) -> ProduceRequest {
    let partition = produce_request::PartitionProduceData::default().with_index(3).with_records(Some(batch()));
    let topic =
        produce_request::TopicProduceData::default().with_name(name(topic)).with_partition_data(vec![partition]);
    ProduceRequest::default().with_acks(acks).with_topic_data(vec![topic])
}

pub fn fetch(topic: &str) -> FetchRequest {
    let partition = fetch_request::FetchPartition::default().with_partition(3).with_partition_max_bytes(777);
    let topic = fetch_request::FetchTopic::default().with_topic(name(topic)).with_partitions(vec![partition]);
    FetchRequest::default().with_topics(vec![topic])
}

/// In every version: the request is understood, and the crate and `Reply` both find the code in its refusal.
fn refused<R: protocol::Request>(
    newest: i16,
    request: impl Fn(i16) -> R,
    code: impl Fn(R::Response, i16) -> i16,
) -> Facts {
    let mut facts = Facts::default();
    for version in 0..=newest {
        let what = format!("API {} v{version}", R::KEY);
        let frame = request_frame(&request(version), version, 41, "me");
        let read = WireRequest::read(&frame).expect(&what);
        let reply = refusal(&read, 15).expect(&what);
        assert_eq!(WireReply::read(&reply, R::KEY, version).expect(&what).errors, [15], "{what}");
        assert_eq!(reply, framed(&reply[4..]), "{what}");
        let mut bytes = Bytes::from(reply).split_off(4);
        let header = ResponseHeader::decode(&mut bytes, R::Response::header_version(version)).expect(&what);
        let decoded = R::Response::decode(&mut bytes, version).expect(&what);
        assert_eq!((header.correlation_id, code(decoded, version), bytes.len()), (41, 15, 0), "{what}");
        facts = read.facts;
    }
    facts
}

#[test]
fn requests_about_partitions_are_read_and_refused_in_every_version() {
    let facts = refused(11, |_| produce("t", -1), |reply, _| reply.responses[0].partition_responses[0].error_code);
    assert_eq!((facts.acks, facts.topic.as_deref()), (Some(-1), Some("t")));
    assert_eq!(facts.batch.map(|found| (found.records, found.bytes)), Some((2, batch().len() as u64)));
    assert_eq!(
        refused(17, |_| fetch("t"), |reply, _| reply.responses[0].partitions[0].error_code).fetch_limit,
        Some(777)
    );

    let topic = list_offsets_request::ListOffsetsTopic::default().with_partitions(vec![Default::default(); 2]);
    let request = ListOffsetsRequest::default().with_topics(vec![topic]);
    refused(9, |_| request.clone(), |reply, _| reply.topics[0].partitions[1].error_code);

    let topic = metadata_request::MetadataRequestTopic::default().with_name(Some(name(&"t".repeat(200))));
    let request = MetadataRequest::default().with_topics(Some(vec![topic]));
    refused(12, |_| request.clone(), |reply, _| reply.topics[0].error_code);
}

#[test]
fn requests_of_groups_are_read_and_refused_in_every_version() {
    let find = |v| match v {
        0..=3 => FindCoordinatorRequest::default().with_key(name("g")),
        _ => FindCoordinatorRequest::default().with_coordinator_keys(vec![name("g")]),
    };
    let facts = refused(6, find, |reply, v| if v < 4 { reply.error_code } else { reply.coordinators[0].error_code });
    assert_eq!(facts.group.as_deref(), Some("g"));

    let protocol = |text| join_group_request::JoinGroupRequestProtocol::default().with_name(name(text));
    let join = JoinGroupRequest::default()
        .with_session_timeout_ms(6)
        .with_rebalance_timeout_ms(7)
        .with_protocols(vec![protocol("range"), protocol("sticky")]);
    let facts =
        refused(9, |v| join.clone().with_group_instance_id((v >= 5).then(|| name("i"))), |reply, _| reply.error_code);
    assert_eq!((facts.session_timeout_ms, facts.rebalance_timeout_ms), (Some(6), Some(7)));
    assert_eq!((facts.instance_id.as_deref(), facts.assignors.join(",")), (Some("i"), "range,sticky".into()));

    refused(5, |_| SyncGroupRequest::default(), |reply, _| reply.error_code);
    refused(4, |_| HeartbeatRequest::default(), |reply, _| reply.error_code);
    refused(5, |_| LeaveGroupRequest::default(), |reply, _| reply.error_code);
    let beat = ConsumerGroupHeartbeatRequest::default().with_server_assignor(Some(name("uniform")));
    assert_eq!(refused(0, |_| beat.clone(), |reply, _| reply.error_code).assignors, ["uniform"]);

    let topic = offset_commit_request::OffsetCommitRequestTopic::default().with_partitions(vec![Default::default(); 2]);
    let commit = OffsetCommitRequest::default().with_topics(vec![topic]);
    refused(9, |_| commit.clone(), |reply, _| reply.topics[0].partitions[1].error_code);

    let topic = offset_fetch_request::OffsetFetchRequestTopic::default().with_partition_indexes(vec![1]);
    let ask = |v| match v {
        0..=7 => OffsetFetchRequest::default().with_topics(Some(vec![topic.clone()])),
        _ => OffsetFetchRequest::default().with_groups(vec![Default::default()]),
    };
    refused(9, ask, |reply, v| match v {
        0..=1 => reply.topics[0].partitions[0].error_code,
        2..=7 => reply.error_code,
        _ => reply.groups[0].error_code,
    });
}

#[test]
fn requests_of_transactions_are_read_and_refused_in_every_version() {
    refused(5, |_| InitProducerIdRequest::default(), |reply, _| reply.error_code);
    refused(4, |_| AddOffsetsToTxnRequest::default(), |reply, _| reply.error_code);
    let facts = refused(4, |_| EndTxnRequest::default().with_transactional_id(name("x")), |reply, _| reply.error_code);
    assert_eq!(facts.transactional_id.as_deref(), Some("x"));
    let topic = add_partitions_to_txn_request::AddPartitionsToTxnTopic::default().with_partitions(vec![1]);
    let add = AddPartitionsToTxnRequest::default().with_v3_and_below_topics(vec![topic]);
    refused(
        3,
        |_| add.clone(),
        |reply, _| reply.results_by_topic_v3_and_below[0].results_by_partition[0].partition_error_code,
    );
    let topic =
        txn_offset_commit_request::TxnOffsetCommitRequestTopic::default().with_partitions(vec![Default::default()]);
    let commit = TxnOffsetCommitRequest::default().with_topics(vec![topic]);
    refused(4, |_| commit.clone(), |reply, _| reply.topics[0].partitions[0].error_code);
}

#[test]
fn produce_v13_gives_a_topic_by_its_id() {
    let head = b"\0\0\0\x0d\0\0\0\x01\0\x02me\0\0\xff\xff\0\0\0\x09\x02";
    let frame = framed(&[&head[..], &[7; 16], b"\x02\0\0\0\x03\0\0\0\0"].concat());
    let reply = refusal(&WireRequest::read(&frame).unwrap(), 6).unwrap();
    assert_eq!(reply[9..33], [&[2][..], &[7; 16], b"\x02\0\0\0\x03\0\x06"].concat());
    assert_eq!(WireReply::read(&reply, api::PRODUCE, 13).unwrap().errors, [6]);
    assert_eq!(WireReply::read(&reply, api::PRODUCE, 14).unwrap().errors, [6], "a newer version that still fits");
    assert_eq!(WireReply::read(&framed(&[&reply[4..], &[0]].concat()), api::PRODUCE, 14), None, "one that does not");
}

#[test]
fn a_piece_of_a_batch_counts_only_when_it_is_all_there_is() {
    let large = encode(&[Record { value: Some(vec![0; 500].into()), ..Record::default() }], 2, None);
    for version in 0..=17 {
        let largest = |records: Vec<u8>| {
            let partition = fetch_response::PartitionData::default().with_records(Some(records.into()));
            let topic = fetch_response::FetchableTopicResponse::default().with_partitions(vec![partition]);
            let frame = reply_frame(&FetchResponse::default().with_responses(vec![topic]), version, 1);
            WireReply::read(&frame, api::FETCH, version)
                .unwrap()
                .batch
                .map(|found| (found.bytes as usize, found.truncated))
        };
        assert_eq!(largest([&batch(), &large[..100]].concat()), Some((batch().len(), false)));
        assert_eq!(largest(large[..100].to_vec()), Some((large.len(), true)));
    }
}

#[test]
fn an_error_deep_in_metadata_is_found() {
    use metadata_response::*;
    let partition = MetadataResponsePartition::default().with_replica_nodes(vec![1.into(), 2.into()]);
    let topic = MetadataResponseTopic::default().with_partitions(vec![partition.clone(), partition.with_error_code(5)]);
    let reply = MetadataResponse::default().with_brokers(vec![Default::default()]).with_topics(vec![topic]);
    for version in 0..=12 {
        assert_eq!(WireReply::read(&reply_frame(&reply, version, 1), api::METADATA, version).unwrap().errors, [5]);
    }
}

/// In every version, `Reply` finds the code that follows a first, faultless item. Returns the newest one's message.
fn admin_error<R: Encodable + HeaderVersion + protocol::Message>(key: i16, reply: impl Fn(i16) -> R) -> Option<String> {
    let read = |version| {
        let what = format!("API {key} v{version}");
        let read = WireReply::read(&reply_frame(&reply(version), version, 1), key, version).expect(&what);
        assert_eq!(read.errors, [38], "{what}");
        read.error_message
    };
    (R::VERSIONS.min..=R::VERSIONS.max).map(read).collect::<Vec<_>>().pop().flatten()
}

#[test]
fn the_errors_of_admin_requests_are_read_in_every_version() {
    let said = admin_error(api::CREATE_TOPICS, |v| {
        let configs = (v >= 5).then(|| vec![Default::default()]);
        let made = create_topics_response::CreatableTopicResult::default().with_configs(configs);
        let refused = made.clone().with_error_code(38).with_error_message(Some(name("one node")));
        CreateTopicsResponse::default().with_topics(vec![made, refused])
    });
    assert_eq!(said.as_deref(), Some("one node"));
    macro_rules! second_item_fails {
        ($key:expr, $reply:ident . $list:ident, $item:expr) => {
            admin_error($key, |_| {
                let mut reply = $reply::default();
                reply.$list = vec![$item, $item];
                reply.$list[1].error_code = 38;
                reply
            })
        };
    }
    second_item_fails!(api::DELETE_TOPICS, DeleteTopicsResponse.responses, Default::default());
    second_item_fails!(api::CREATE_PARTITIONS, CreatePartitionsResponse.results, Default::default());
    second_item_fails!(api::DELETE_GROUPS, DeleteGroupsResponse.results, Default::default());
    second_item_fails!(api::CREATE_ACLS, CreateAclsResponse.results, Default::default());
    second_item_fails!(api::ALTER_CONFIGS, AlterConfigsResponse.responses, Default::default());
    second_item_fails!(api::INCREMENTAL_ALTER_CONFIGS, IncrementalAlterConfigsResponse.responses, Default::default());
    let group = describe_groups_response::DescribedGroup::default().with_members(vec![Default::default()]);
    second_item_fails!(api::DESCRIBE_GROUPS, DescribeGroupsResponse.groups, group.clone());
    let configs = describe_configs_response::DescribeConfigsResult::default().with_configs(vec![Default::default()]);
    second_item_fails!(api::DESCRIBE_CONFIGS, DescribeConfigsResponse.results, configs.clone());
    let partition = delete_records_response::DeleteRecordsPartitionResult::default().with_error_code(38);
    let topic = delete_records_response::DeleteRecordsTopicResult::default().with_partitions(vec![partition]);
    admin_error(api::DELETE_RECORDS, |_| DeleteRecordsResponse::default().with_topics(vec![topic.clone()]));
    admin_error(api::LIST_GROUPS, |_| ListGroupsResponse::default().with_error_code(38));
    admin_error(api::DESCRIBE_ACLS, |_| DescribeAclsResponse::default().with_error_code(38));
    admin_error(api::DESCRIBE_CLUSTER, |_| DescribeClusterResponse::default().with_error_code(38));
}

#[test]
fn a_join_shows_the_leader_and_a_subscription_that_ends_early() {
    for version in 0..=9 {
        let given = |members| {
            let reply = JoinGroupResponse::default().with_members(vec![Default::default(); members]);
            WireReply::read(&reply_frame(&reply, version, 1), api::JOIN_GROUP, version).unwrap().subscriptions
        };
        assert_eq!((given(0), given(2)), (None, Some(2)), "v{version}");
    }
    let short = |kind: &str, subscription: Vec<u8>| {
        let protocol = join_group_request::JoinGroupRequestProtocol::default().with_metadata(subscription.into());
        let join = JoinGroupRequest::default().with_protocol_type(name(kind)).with_protocols(vec![protocol]);
        WireRequest::read(&request_frame(&join, 5, 1, "me")).unwrap().facts.short_subscription
    };
    for version in 0..=3_i16 {
        let mut bytes = version.to_be_bytes().to_vec();
        ConsumerProtocolSubscription::default().with_topics(vec![name("t")]).encode(&mut bytes, version).unwrap();
        assert_eq!(short("consumer", bytes.clone()), None);
        bytes.truncate(bytes.len() - 2);
        assert_eq!((short("consumer", bytes.clone()), short("connect", bytes)), (Some(version), None));
    }
}

#[test]
fn a_reply_with_no_place_for_the_code_is_not_written() {
    let frame = request_frame(&MetadataRequest::default().with_topics(None), 1, 1, "me");
    assert_eq!(refusal(&WireRequest::read(&frame).unwrap(), 5), None);
}

#[test]
fn a_length_that_lies_reserves_nothing() {
    let mut framer = Framer::default();
    assert_eq!(framer.feed(b"\x7f\xff\xff\xffabc"), 7);
    assert!(framer.take().capacity() < 100);
    let frame = framed(b"\0\x03\0\x01\0\0\0\x01\xff\xff\x7f\xff\xff\xff");
    assert!(!WireRequest::read(&frame).unwrap().understood);
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn frames_are_found_however_the_stream_is_cut(bodies in vec(vec(any::<u8>(), 0..20), 1..6), piece in 1..30usize) {
        let frames: Vec<_> = bodies.iter().map(|body| framed(body)).collect();
        let (mut framer, mut found) = (Framer::default(), Vec::new());
        for mut input in frames.concat().chunks(piece) {
            while !input.is_empty() {
                input = &input[framer.feed(input)..];
                if framer.is_whole() {
                    found.push(framer.take());
                }
            }
        }
        prop_assert_eq!(found, frames);
    }

    #[test]
    fn whatever_is_refused_reads_back_as_refused(
        key in prop::sample::select((0..30).chain([68]).collect::<Vec<i16>>()),
        version in 0..20i16,
        body in vec(prop_oneof![12 => Just(0), 4 => 1..4u8, 1 => any::<u8>()], 0..120),
    ) {
        let frame = framed(&[&key.to_be_bytes()[..], &version.to_be_bytes(), b"\0\0\0\x01\0\0", &body].concat());
        prop_assert!(WireReply::read(&frame, key, version).is_none_or(|reply| !reply.errors.contains(&0)));
        if let Some(reply) = refusal(&WireRequest::read(&frame).unwrap(), 7) {
            prop_assert_eq!(WireReply::read(&reply, key, version).map(|reply| reply.errors), Some(vec![7]));
        }
    }
}
