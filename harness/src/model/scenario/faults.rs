//! The fields of the steps that harm a node or a connection.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::units::HumanDuration;
use crate::model::kafka::NodeId;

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
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct WireFault {
    /// Only requests of this API, such as `Produce`.
    pub api: Option<String>,
    /// Only this member or producer.
    pub client: Option<String>,
    /// Only this often. Otherwise until `heal`.
    pub times: Option<u32>,
    /// For `delay` and `throttle`.
    pub by: Option<HumanDuration>,
    /// For `reply-error`: a name such as `NOT_COORDINATOR`, or a number.
    pub error: Option<String>,
    /// For `reply-error`: the broker carries the request out first.
    pub applied: bool,
    /// It takes only a request that a real broker could treat so. If none comes, the cell is `unsupported`.
    pub where_possible: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct DeadBootstrap {
    /// The dead address is the only one, and leads to a broker after this long. Otherwise it stands beside the live ones.
    #[serde(rename = "for")]
    pub duration: Option<HumanDuration>,
}
