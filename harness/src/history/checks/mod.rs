//! Checks over a history. Each names the first thing that is wrong.

mod groups;
mod placement;
mod reads;
mod rebalances;
mod writes;

use super::figures::Figures;
use super::{History, Matching};
use crate::spec::scenario::Check;
use crate::spec::units::Span;
pub use placement::java_partition;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    LostWrite,
    LostRead,
    DuplicatedWrite,
    DuplicatedRead,
    Reordered,
    AlteredWrite,
    AlteredRead,
    /// Empty bytes came as null, or null as empty.
    EmptyForNull,
    MarkerRead,
    AbortedRead,
    WrongOutcome,
    TwoOwners,
    RebalancedOnRestart,
    RevokedInVain,
    WrongCommit,
    WrongPosition,
    Misplaced,
    TooSlow,
    /// A bound with nothing to measure. The scenario is at fault.
    Unmeasured,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub damage: Damage,
    pub sentence: String,
}

pub type Finding = Result<(), Violation>;

fn found(damage: Damage, sentence: String) -> Finding {
    Err(Violation { damage, sentence })
}

/// What holds in every scenario, even one that stopped half-way: records are stored and delivered as they were sent.
pub fn intact(history: &History, matching: &Matching<'_>, timestamps: bool) -> Finding {
    writes::intact(history, matching)?;
    reads::intact(history, timestamps)
}

pub fn run(check: Check, history: &History, matching: &Matching<'_>, figures: &Figures) -> Finding {
    match check {
        Check::NoLoss => writes::none_lost(history, matching).and_then(|()| reads::none_skipped(history)),
        Check::NoDuplicates => writes::stored_once(matching).and_then(|()| reads::delivered_once(history)),
        Check::NoDuplicateWrites => writes::stored_once(matching),
        Check::InOrder => writes::in_order(history, matching).and_then(|()| reads::in_order(history)),
        Check::CommittedOffsets => groups::commits_hold(history).and_then(|()| groups::starts_hold(history)),
        Check::OneOwner => groups::one_owner(history),
        Check::NoRestartRebalance => rebalances::none_on_restart(history),
        Check::NoNeedlessRevocation => rebalances::none_revoked_in_vain(history),
        Check::NoAbortedReads => reads::none_aborted(history),
        Check::JavaPartitioning => placement::as_java(history, matching),
        Check::SamePartitioning => placement::agreed(history, matching),
        Check::MaxStall(bound) => within("The longest stall of a partition", figures.max_stall_ms, bound),
        Check::MaxRebalance(bound) => within("The longest rebalance", figures.max_rebalance_ms, bound),
        Check::MaxLatency(bound) => within("The longest time from write to read", figures.max_latency_ms, bound),
    }
}

pub fn name(check: Check) -> &'static str {
    match check {
        Check::NoLoss => "no-loss",
        Check::NoDuplicates => "no-duplicates",
        Check::NoDuplicateWrites => "no-duplicate-writes",
        Check::InOrder => "in-order",
        Check::CommittedOffsets => "committed-offsets",
        Check::OneOwner => "one-owner",
        Check::NoRestartRebalance => "no-restart-rebalance",
        Check::NoNeedlessRevocation => "no-needless-revocation",
        Check::NoAbortedReads => "no-aborted-reads",
        Check::JavaPartitioning => "java-partitioning",
        Check::SamePartitioning => "same-partitioning",
        Check::MaxStall(_) => "max-stall",
        Check::MaxRebalance(_) => "max-rebalance",
        Check::MaxLatency(_) => "max-latency",
    }
}

fn within(what: &str, measured_ms: Option<f64>, Span(bound): Span) -> Finding {
    match measured_ms {
        None => found(Damage::Unmeasured, format!("{what} is bounded, but no step of the scenario measures it.")),
        Some(ms) if ms > bound.as_secs_f64() * 1e3 => {
            found(Damage::TooSlow, format!("{what} was {:.2} s; the scenario allows {bound:?}.", ms / 1e3))
        }
        Some(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests;
