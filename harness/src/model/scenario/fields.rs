//! The fields of each kind of step.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{Deserializer, Error};

use crate::base::limits;
use crate::base::units::{HumanDuration, Size};
use crate::model::kafka::NodeId;
use crate::model::security::Flaw;
use crate::model::settings::Properties;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Refused {
    pub because: Flaw,
    pub within: Option<HumanDuration>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Wait {
    pub within: Option<HumanDuration>,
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
    pub age: Option<HumanDuration>,
    /// Writes them in a transaction with this end.
    pub transaction: Option<TransactionEnd>,
    pub expect: Expect,
    /// Names the producer, so that a scenario can have several.
    pub producer: Option<String>,
    #[serde(rename = "as")]
    pub role: Option<String>,
    /// For a producer that this step creates.
    pub settings: Properties,
    /// Goes on once the producer has taken them. The topic's next `produce` waits until the log holds them.
    pub unconfirmed: bool,
    pub within: Option<HumanDuration>,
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
    /// `pod-1..6` stands for `pod-1` to `pod-6`.
    #[serde(deserialize_with = "numbered")]
    #[schemars(with = "Vec<String>")]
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
    pub within: Option<HumanDuration>,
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
    /// The deadline does not wait while the broker waits out the session of a member that is gone.
    pub strict: bool,
    pub within: Option<HumanDuration>,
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
    pub within: Option<HumanDuration>,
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
    pub within: Option<HumanDuration>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Commit {
    pub member: String,
    /// Another thread commits, while the member's own is polling.
    #[serde(default)]
    pub from_another_thread: bool,
    /// After an error it commits again, this many times.
    #[serde(default)]
    pub retries: u8,
    pub within: Option<HumanDuration>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rewind {
    pub member: String,
    /// It leaves out the partitions that it no longer owns.
    #[serde(default)]
    pub only_assigned: bool,
    pub within: Option<HumanDuration>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CopyOffsets {
    /// The old group; that of members who name none unless given.
    pub from: Option<String>,
    pub to: String,
    #[serde(default)]
    pub by: CopyMethod,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CopyMethod {
    /// As `kmatrix offsets copy` does.
    #[default]
    Absolute,
    /// As Kafka's tool does for `--to-earliest` and then `--shift-by` the committed offset.
    ResetThenShift,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Leave {
    pub member: String,
    /// A static member keeps its place when it closes. This also removes it, through the admin API.
    #[serde(default)]
    pub remove: bool,
    pub within: Option<HumanDuration>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Seek {
    pub member: String,
    pub topic: Option<String>,
    #[serde(default)]
    pub partition: u16,
    pub offset: u32,
    pub within: Option<HumanDuration>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stall {
    pub member: String,
    #[serde(rename = "for")]
    pub duration: HumanDuration,
    /// It pauses its partitions and keeps polling.
    #[serde(default)]
    pub pause: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct TopicStep {
    pub topic: Option<String>,
    pub within: Option<HumanDuration>,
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
    pub within: Option<HumanDuration>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RollingUpgrade {
    /// A release or a prefix; the next line unless given.
    pub to: Option<String>,
    pub within: Option<HumanDuration>,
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
    pub by: Option<HumanDuration>,
    /// For `reply-error`: a name such as `NOT_COORDINATOR`, or a number.
    pub error: Option<String>,
}

impl Join {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.member.iter().chain(&self.members)
    }
}

fn numbered<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let mut names = Vec::new();
    for word in Vec::<String>::deserialize(deserializer)? {
        let range = word.rsplit_once("..").and_then(|(first, last)| {
            let stem = first.trim_end_matches(|letter: char| letter.is_ascii_digit());
            Some((stem, first[stem.len()..].parse::<usize>().ok()?..=last.parse().ok()?))
        });
        match range {
            Some((stem, numbers)) => {
                names.extend(numbers.take(limits::MEMBERS + 1).map(|number| format!("{stem}{number}")));
            }
            None => names.push(word),
        }
        if names.len() > limits::MEMBERS {
            return Err(Error::custom(format!("this passes the limit of {} members a step", limits::MEMBERS)));
        }
    }
    Ok(names)
}
