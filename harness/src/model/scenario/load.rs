//! The fields of the step `measure`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::units::Size;
use crate::model::kafka::Feature;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MeasureStep {
    pub load: Load,
    /// Of each value; 100 unless given.
    pub size: Option<Size>,
    /// The load `write` gives its records one key, so that the partitioner has work.
    #[serde(default)]
    pub keyed: bool,
    /// How many samples to take. Unless given, a slow client gets fewer.
    pub rounds: Option<u16>,
}

/// What the client does while it is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Load {
    IdleProducer,
    IdleMember,
    /// As fast as it can.
    Write,
    /// A backlog, as fast as it can.
    Read,
    WriteSingly,
    ReadSingly,
    /// One record in each transaction.
    Transact,
    /// A commit after each record.
    Commit,
    ReopenProducer,
    ReopenMember,
    RecoverProducer,
    RecoverMember,
    Rebalance,
}

/// How much of the machine a load needs for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LoadClass {
    /// Its times are seconds, so such loads can run side by side.
    Lifecycle,
    /// Such loads can run side by side too, and nothing else should.
    Idle,
    /// Each round has the machine to itself.
    Steady,
}

impl Load {
    pub fn class(self) -> LoadClass {
        use Load::*;
        match self {
            IdleProducer | IdleMember => LoadClass::Idle,
            Write | Read | WriteSingly | ReadSingly | Transact | Commit => LoadClass::Steady,
            ReopenProducer | ReopenMember | RecoverProducer | RecoverMember | Rebalance => LoadClass::Lifecycle,
        }
    }

    pub fn features(self) -> Vec<Feature> {
        use Load::*;
        match self {
            IdleProducer | WriteSingly | ReopenProducer | RecoverProducer => vec![Feature::Produce],
            IdleMember | ReadSingly | Commit | ReopenMember | RecoverMember | Rebalance => vec![Feature::Consume],
            Write => vec![Feature::Produce, Feature::SendMany],
            Read => vec![Feature::Consume, Feature::KeyedOnly],
            Transact => vec![Feature::Transactions],
        }
    }
}

impl std::fmt::Display for Load {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl MeasureStep {
    pub fn bytes(&self) -> usize {
        self.size.map_or(100, |size| size.0)
    }
}
