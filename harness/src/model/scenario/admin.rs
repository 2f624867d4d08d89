//! The fields of the step `admin`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Expect;
use crate::base::units::HumanDuration;
use crate::model::kafka::Feature;
use crate::model::settings::Properties;

/// The name of a scenario's admin client.
pub const ADMIN: &str = "admin";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AdminStep {
    pub call: AdminCall,
    pub topic: Option<String>,
    pub group: Option<String>,
    /// For `add-partitions`.
    pub total: Option<u16>,
    /// For `alter-group-offsets` and `delete-records`, in each partition.
    pub offset: Option<u32>,
    /// For `alter-config`.
    #[serde(default)]
    pub config: Properties,
    #[serde(default)]
    pub expect: Expect,
    pub within: Option<HumanDuration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AdminCall {
    CreateTopic,
    ListTopics,
    DescribeTopic,
    AddPartitions,
    DeleteTopic,
    DescribeConfig,
    AlterConfig,
    ListGroups,
    DescribeGroup,
    ListGroupOffsets,
    AlterGroupOffsets,
    ListOffsets,
    DeleteRecords,
    CreateAcl,
    DescribeAcls,
    DeleteAcl,
}

impl AdminCall {
    pub fn feature(self) -> Feature {
        match self {
            Self::CreateTopic => Feature::CreateTopic,
            Self::ListTopics => Feature::ListTopics,
            Self::DescribeTopic => Feature::DescribeTopic,
            Self::AddPartitions => Feature::AddPartitions,
            Self::DeleteTopic => Feature::DeleteTopic,
            Self::DescribeConfig => Feature::DescribeConfig,
            Self::AlterConfig => Feature::AlterConfig,
            Self::ListGroups => Feature::ListGroups,
            Self::DescribeGroup => Feature::DescribeGroup,
            Self::ListGroupOffsets => Feature::ListGroupOffsets,
            Self::AlterGroupOffsets => Feature::AlterGroupOffsets,
            Self::ListOffsets => Feature::ListOffsets,
            Self::DeleteRecords => Feature::DeleteRecords,
            Self::CreateAcl | Self::DescribeAcls | Self::DeleteAcl => Feature::Acls,
        }
    }

    pub fn is_about_a_topic(self) -> bool {
        !matches!(self, Self::ListTopics | Self::ListGroups | Self::DescribeGroup)
    }
}

impl std::fmt::Display for AdminCall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}
