//! An `AdminClient`.

use std::collections::BTreeMap;

use rdkafka::admin::{
    AdminClient, AdminOptions, AlterConfig, NewPartitions, NewTopic, ResourceSpecifier, TopicReplication,
};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::util::Timeout;
use serde_json::json;

use super::context::Context;
use super::protocol::{Failure, Outcome, done, reply};
use super::request::{Connection, Op, Partition};
use super::{Requests, Subject, compat, config, native, offsets};

/// An admin client is a producer to librdkafka, and with these settings it would ask for a producer id.
const PRODUCER_ONLY: [&str; 3] = ["transactional.id", "enable.idempotence", "enable.gapless.guarantee"];

type Admin = AdminClient<Context>;

/// Answers request `id` and those after it until `close`, unless the client cannot be created.
pub async fn serve(
    id: u64,
    name: &str,
    mut connection: Connection,
    subject: Subject,
    requests: &mut Requests,
) -> Result<(), Failure> {
    connection.settings.retain(|key, _| !PRODUCER_ONLY.contains(&key.as_str()));
    let admin: Admin = config::for_client(name, &connection)?.create_with_context(Context::new(name, &connection))?;
    reply(id, Ok(json!({})));
    while let Some(request) = requests.recv().await {
        if matches!(request.op, Op::Close) {
            drop(admin);
            reply(request.id, Ok(json!({})));
            break;
        }
        let natively = match subject {
            Subject::Librdkafka => native::administer(admin.inner(), &request.op),
            Subject::Crate(_) => None,
        };
        let outcome = match natively {
            Some(outcome) => outcome,
            None => carry_out(&admin, request.op).await,
        };
        reply(request.id, outcome);
    }
    Ok(())
}

async fn carry_out(admin: &Admin, op: Op) -> Outcome {
    let options = AdminOptions::new();
    match op {
        Op::CreateTopic { topic, partitions, replicas, config } => {
            let topic = NewTopic::new(&topic, partitions, TopicReplication::Fixed(replicas));
            let topic = config.iter().fold(topic, |topic, (key, value)| topic.set(key, value));
            all_done(admin.create_topics([&topic], &options).await?)
        }
        Op::ListTopics => {
            let metadata = admin.inner().fetch_metadata(None, Timeout::Never)?;
            Ok(json!({ "names": Vec::from_iter(metadata.topics().iter().map(|topic| topic.name())) }))
        }
        Op::DescribeTopic { topic } => describe_topic(admin, &topic),
        Op::AddPartitions { topic, total } => {
            all_done(admin.create_partitions([&NewPartitions::new(&topic, total)], &options).await?)
        }
        Op::DeleteTopic { topic } => all_done(admin.delete_topics(&[&topic], &options).await?),
        Op::DescribeConfig { topic } => {
            let mut config = BTreeMap::new();
            for resource in admin.describe_configs([&ResourceSpecifier::Topic(&topic)], &options).await? {
                config.extend(resource?.entries.into_iter().map(|entry| (entry.name, entry.value)));
            }
            Ok(json!({ "config": config }))
        }
        Op::AlterConfig { topic, config } => {
            let change = AlterConfig::new(ResourceSpecifier::Topic(&topic));
            let change = config.iter().fold(change, |change, (key, value)| change.set(key, value));
            all_done(admin.alter_configs([&change], &options).await?)
        }
        Op::ListGroups => {
            let list = admin.inner().fetch_group_list(None, Timeout::Never)?;
            Ok(json!({ "names": Vec::from_iter(list.groups().iter().map(|group| group.name())) }))
        }
        Op::DescribeGroup { group } => describe_group(admin, &group),
        Op::ListOffsets { partitions } => {
            let mut offsets = Vec::new();
            for Partition { topic, partition } in partitions {
                let (start, end) = admin.inner().fetch_watermarks(&topic, partition, Timeout::Never)?;
                offsets.push(json!({ "topic": topic, "partition": partition, "start": start, "end": end }));
            }
            Ok(json!({ "offsets": offsets }))
        }
        Op::DeleteRecords { offsets } => {
            done(offsets::check(&compat::delete_records(admin, &offsets::list(&offsets)?).await?))
        }
        _ => Err(Failure::unsupported("this admin client has no such call")),
    }
}

fn all_done<T>(results: Vec<Result<T, (T, RDKafkaErrorCode)>>) -> Outcome {
    results.into_iter().find_map(Result::err).map_or_else(|| Ok(json!({})), |(_, code)| Err(code.into()))
}

fn describe_topic(admin: &Admin, name: &str) -> Outcome {
    let metadata = admin.inner().fetch_metadata(Some(name), Timeout::Never)?;
    let mut partitions = Vec::new();
    for topic in metadata.topics() {
        if let Some(error) = topic.error().or_else(|| topic.partitions().iter().find_map(|it| it.error())) {
            return Err(RDKafkaErrorCode::from(error).into());
        }
        for it in topic.partitions() {
            partitions.push(json!({ "partition": it.id(), "leader": it.leader(), "replicas": it.replicas() }));
        }
    }
    Ok(json!({ "partitions": partitions }))
}

/// The crate gives a member's partitions only as bytes, and leaves out a group that does not exist.
fn describe_group(admin: &Admin, name: &str) -> Outcome {
    let list = admin.inner().fetch_group_list(Some(name), Timeout::Never)?;
    let Some(group) = list.groups().first() else { return Ok(json!({ "members": [] })) };
    let members: Vec<_> = group.members().iter().map(|member| json!({ "client_id": member.client_id() })).collect();
    Ok(json!({ "state": group.state(), "members": members }))
}
