//! The vocabulary of scenarios. `docs/scenarios.md` is its manual.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::units::{Size, Span};
use crate::cluster::NodeId;
use crate::feature::Feature;
use crate::security::{Flaw, SecurityMode, Transport};
use crate::settings::Properties;

/// A scenario with its parameters filled in, once for each variant.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// As in reports: the file's `name`, or the one that the matrix gave this use of it.
    pub name: String,
    /// The parameters in force.
    pub params: BTreeMap<String, String>,
    /// At least one.
    pub variants: Vec<Variant>,
    /// The file as written.
    pub source: String,
}

#[derive(Clone, Debug)]
pub struct Variant {
    /// Such as `codec=zstd`; empty where the scenario has no variants.
    pub label: String,
    pub script: Script,
}

/// A scenario file, after each `$name` in it was replaced.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Script {
    pub format: Option<u32>,
    pub name: String,
    /// What it proves, in a sentence.
    #[serde(default)]
    pub about: String,
    #[serde(default)]
    pub suites: Vec<String>,
    /// Values for `$name`, which a matrix can change.
    #[serde(default)]
    pub params: BTreeMap<String, String>,
    /// Lists of values for `$name`. Every combination runs, and the worst verdict wins.
    #[serde(default)]
    pub variants: IndexMap<String, Vec<String>>,
    /// Features of both the broker and the library.
    #[serde(default)]
    pub requires: BTreeSet<Feature>,
    /// Features that the harness needs of the broker to set the scene. A library that cannot cope with them fails.
    #[serde(default)]
    pub requires_of_broker: BTreeSet<Feature>,
    /// Parts that other clients play, named by `as` in steps.
    #[serde(default)]
    pub roles: Vec<String>,
    #[serde(default)]
    pub cluster: ClusterNeeds,
    pub topics: IndexMap<String, Topic>,
    /// Client settings that the scenario depends on. They win over the config.
    #[serde(default)]
    pub settings: ClientSettings,
    /// Client settings that only save time. The config wins over them.
    #[serde(default)]
    pub prefer: ClientSettings,
    /// The deadline of each step that names none.
    pub within: Option<Span>,
    pub steps: Vec<Step>,
    #[serde(default)]
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ClusterNeeds {
    /// At least this many nodes.
    pub nodes: Option<u8>,
    /// Broker settings, which win over the matrix's.
    pub properties: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Topic {
    /// 1 unless given.
    pub partitions: Option<u16>,
    /// As many as there are nodes, up to 3, unless given.
    pub replicas: Option<u8>,
    pub config: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ClientSettings {
    pub producer: Properties,
    pub consumer: Properties,
}

/// Written as a map with one key, or as a bare word where no field is needed.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    /// The client sends records, and waits for their outcome.
    Produce(Write),
    /// The harness writes records.
    Seed(Write),
    /// Records flow in the background until `stop-traffic`.
    Traffic(Traffic),
    StopTraffic(Wait),
    /// Members start and subscribe.
    Join(Join),
    /// Waits until the group is stable with its live members, and they own every partition.
    Balanced(Balanced),
    Consume(Consume),
    /// A member commits what it has consumed.
    Commit(MemberStep),
    Seek(Seek),
    /// A member closes in its library's usual way.
    Leave(Leave),
    AddPartitions(AddPartitions),
    AlterTopic(AlterTopic),
    /// Moves the start of each partition's log.
    DeleteRecords(DeleteRecords),
    /// Waits until the broker has compacted records away.
    Compacted(TopicStep),
    /// The harness commits offsets for a group that has no members.
    SetOffsets(SetOffsets),
    StopNode(NodeStep),
    KillNode(NodeStep),
    PauseNode(NodeStep),
    RestartNode(NodeStep),
    /// Starts or resumes every node that is down, and waits until all replicas are in sync.
    RestoreNodes(Wait),
    RollingRestart(Wait),
    RollingUpgrade(RollingUpgrade),
    KillMember(MemberStep),
    FreezeMember(MemberStep),
    ThawMember(MemberStep),
    /// A member stops polling for a while.
    StallMember(Stall),
    Delay(WireFault),
    Cut(WireFault),
    BlackHole(WireFault),
    ReplyError(WireFault),
    LoseReply(WireFault),
    /// Waits until every wire fault has fired, then disarms them.
    Heal(Wait),
    /// A new producer with this one flaw tries to write. It must be turned away, and must tell the application.
    Refused(Refused),
    /// Waits until every running client has logged in again on a connection that it already had.
    Reauthenticated(Wait),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Refused {
    pub because: Flaw,
    pub within: Option<Span>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Wait {
    pub within: Option<Span>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Write {
    /// May be left out where the scenario has one topic.
    pub topic: Option<String>,
    /// How many; 1 unless given, or one for each of `keys`.
    pub records: Option<u32>,
    /// Hands over this many at a time, and waits for their outcome; 1,000 unless given.
    pub batch: Option<std::num::NonZeroU32>,
    /// Of each value; 100 bytes unless given.
    pub size: Option<Size>,
    pub key: Content,
    pub value: Content,
    /// These keys in turn.
    pub keys: Vec<String>,
    /// All to this partition. Otherwise they go round the partitions.
    pub partition: Option<u16>,
    /// The library's partitioner places them.
    #[serde(rename = "by-key")]
    pub by_key: bool,
    /// Name to text, or to null.
    pub headers: IndexMap<String, Option<String>>,
    /// Stamps the records this long ago, a millisecond apart.
    pub age: Option<Span>,
    /// Writes them in a transaction with this end.
    pub transaction: Option<TransactionEnd>,
    pub expect: Expect,
    /// Names the producer, so that a scenario can have several.
    pub producer: Option<String>,
    #[serde(rename = "as")]
    pub role: Option<String>,
    /// For a producer that this step creates.
    pub settings: Properties,
    pub within: Option<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Content {
    /// Different in each record. A value is random bytes, which do not compress.
    #[default]
    Unique,
    /// Different in each record, and easy to compress.
    Compressible,
    Empty,
    /// Kafka's null.
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TransactionEnd {
    Commit,
    Abort,
}

/// What must become of each record of a write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Expect {
    #[default]
    Accepted,
    Refused,
    /// Accepted, or refused with an error.
    Either,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Traffic {
    pub topic: Option<String>,
    /// Records a second; 200 unless given.
    pub rate: Option<u32>,
    pub size: Option<Size>,
    /// The client's producer of this name sends it. Otherwise the harness does.
    pub producer: Option<String>,
    #[serde(rename = "as")]
    pub role: Option<String>,
    pub settings: Properties,
    pub expect: Expect,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Join {
    pub member: Option<String>,
    pub members: Vec<String>,
    /// All the scenario's topics unless given.
    pub topics: Vec<String>,
    /// Names the group, so that a scenario can have several.
    pub group: Option<String>,
    #[serde(rename = "as")]
    pub role: Option<String>,
    pub settings: Properties,
    pub commit_each_poll: bool,
    /// Where it must begin to read in a partition for which the group has no valid offset; `start` unless given.
    pub starts_at: Option<LogEnd>,
    pub within: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LogEnd {
    Start,
    End,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Balanced {
    pub group: Option<String>,
    pub within: Option<Span>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Consume {
    /// This member. Otherwise the members of `group` together.
    pub member: Option<String>,
    pub group: Option<String>,
    /// Exactly this many more; the member sets any others aside unprocessed.
    pub records: Option<u32>,
    /// `end` unless `records` is given.
    pub until: Option<Until>,
    pub within: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Until {
    /// The last record that each partition held when the step began.
    End,
    /// A record from each partition that was written after the step began.
    Fresh,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberStep {
    pub member: String,
    pub within: Option<Span>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Leave {
    pub member: String,
    /// A static member keeps its place when it closes. This also removes it, through the admin API.
    #[serde(default)]
    pub remove: bool,
    pub within: Option<Span>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Seek {
    pub member: String,
    pub topic: Option<String>,
    #[serde(default)]
    pub partition: u16,
    pub offset: u32,
    pub within: Option<Span>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stall {
    pub member: String,
    #[serde(rename = "for")]
    pub duration: Span,
    /// It pauses its partitions and keeps polling.
    #[serde(default)]
    pub pause: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct TopicStep {
    pub topic: Option<String>,
    pub within: Option<Span>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddPartitions {
    pub topic: Option<String>,
    pub total: u16,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AlterTopic {
    pub topic: Option<String>,
    pub config: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteRecords {
    pub topic: Option<String>,
    pub before: u32,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetOffsets {
    pub group: Option<String>,
    pub topic: Option<String>,
    /// For each partition.
    pub offset: u32,
}

/// Names one node, in one of three ways.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct NodeStep {
    pub node: Option<NodeId>,
    /// The leader of this topic's first partition.
    pub leader_of: Option<String>,
    /// The coordinator of this member's group.
    pub coordinator_of: Option<String>,
    pub within: Option<Span>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RollingUpgrade {
    /// A release or a prefix; the next line unless given.
    pub to: Option<String>,
    pub within: Option<Span>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct WireFault {
    /// Only requests of this API, such as `Produce`.
    pub api: Option<String>,
    /// Only this member or producer.
    pub client: Option<String>,
    /// Only this often. Otherwise until `heal`.
    pub times: Option<u32>,
    /// For `delay`.
    pub by: Option<Span>,
    /// For `reply-error`: a name such as `NOT_COORDINATOR`, or a number.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    NoLoss,
    NoDuplicates,
    /// The log holds each record once; members may be given it again.
    NoDuplicateWrites,
    InOrder,
    CommittedOffsets,
    OneOwner,
    NoAbortedReads,
    /// Each key is on the partition that the Java client would choose.
    JavaPartitioning,
    /// Each key is on one partition, whoever wrote it.
    SamePartitioning,
    MaxStall(Span),
    MaxRebalance(Span),
    MaxLatency(Span),
}

/// The group of members whose step names none.
pub const DEFAULT_GROUP: &str = "group";
/// The producer of steps that name neither one nor a role.
pub const DEFAULT_PRODUCER: &str = "producer";

impl Join {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.member.iter().chain(&self.members)
    }
}

impl Script {
    /// The flaws of the clients that it expects to be turned away.
    pub fn flaws(&self) -> impl Iterator<Item = Flaw> {
        self.steps
            .iter()
            .filter_map(|step| if let Step::Refused(refused) = step { Some(refused.because) } else { None })
    }

    /// Whether it means anything in this mode. Where it does not, it makes no cell.
    pub fn applies_to(&self, mode: SecurityMode) -> bool {
        self.flaws().all(|flaw| flaw.applies_to(mode))
            && (mode.sasl.is_some() || !self.steps.iter().any(|step| matches!(step, Step::Reauthenticated(_))))
            && (mode.transport == Transport::MutualTls || !self.requires.contains(&Feature::EncryptedKey))
    }

    /// It stops or changes nodes, and so needs a cluster of its own.
    pub fn harms_cluster(&self) -> bool {
        self.steps.iter().any(|step| {
            matches!(
                step,
                Step::StopNode(_)
                    | Step::KillNode(_)
                    | Step::PauseNode(_)
                    | Step::RestartNode(_)
                    | Step::RollingRestart(_)
                    | Step::RollingUpgrade(_)
            )
        })
    }
}
