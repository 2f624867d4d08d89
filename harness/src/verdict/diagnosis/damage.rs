//! What to make of a check that failed.

use super::Explained;
use super::case::Case;
use crate::history::checks::{Damage, Violation};

const ANOTHER_VERSION: &str =
    "The fault is in the library. Use another version of it; `kmatrix bisect` finds the nearest that works.";
const IN_THE_APPLICATION: &str = "Check that the entry's `line` and `record` say how the application wraps a value. \
    If they do, the fault is in the application, its config or its library.";

pub fn explain(case: &Case<'_>, violation: &Violation) -> Explained {
    let history = &case.evidence.history;
    let stored = || history.logs.values().flat_map(|log| &log.records);
    let because = |why: &str| format!("{}: {why}.", violation.sentence.trim_end_matches('.'));
    let idempotent = stored().any(|stored| stored.producer_id.is_some());
    let (cause, title, remedy) = match violation.damage {
        Damage::AlteredRead if stored().any(|stored| stored.magic < 2) => {
            let remedy = "Use another version of the library (`kmatrix bisect` finds the nearest), or raise message.format.version and let the old records expire.";
            let summary = because("it misreads the message format of 0.10, in which this topic is stored");
            return Explained::new("altered-records", "The client misreads the old message format", summary, remedy);
        }
        Damage::DuplicatedWrite if !idempotent && !case.evidence.application => {
            let summary = because("the producer is not idempotent, so the broker cannot tell a retry from a new write");
            return Explained::new(
                "duplicates",
                "A retried write is stored twice",
                summary,
                "Set enable.idempotence=true, or have readers tolerate duplicates.",
            );
        }
        Damage::EmptyForNull => (
            "altered-records",
            "The client does not tell empty from null",
            "Do not let the application depend on the difference, such as between an empty value and a deletion; or use another library.",
        ),
        Damage::MarkerRead => (
            "markers-delivered",
            "The client delivers transaction markers as records",
            "This version of the library does not know transactions. Upgrade it before any producer uses them on its topics.",
        ),
        Damage::AlteredRead | Damage::AlteredWrite => {
            ("altered-records", "Records are not what was sent", ANOTHER_VERSION)
        }
        Damage::LostWrite => (
            "lost-records",
            "Records that were reported as sent are not in the log",
            "Use acks=all with min.insync.replicas of 2 or more, and a producer that reports each record's outcome.",
        ),
        Damage::LostRead => (
            "lost-records",
            "The client skips records",
            "Commit only what has been processed (enable.auto.commit=false), and check auto.offset.reset. If both are right, try another version of the library.",
        ),
        Damage::DuplicatedWrite | Damage::DuplicatedRead => ("duplicates", "Records are duplicated", ANOTHER_VERSION),
        Damage::Reordered => (
            "reordered",
            "Records are out of order",
            "Set enable.idempotence=true, or max.in.flight.requests.per.connection=1. If the log is in order, the fault is in the library.",
        ),
        Damage::AbortedRead => (
            "aborted-read",
            "The client delivers aborted records",
            "Set isolation.level=read_committed. If it is set, this version of the library does not honour it.",
        ),
        Damage::WrongOutcome => ("wrong-outcome", "The client misreports what became of a write", ANOTHER_VERSION),
        Damage::TwoOwners => ("two-owners", "Two members own one partition", ANOTHER_VERSION),
        // Both are tentative, as a member that is starved for a whole session loses its place in the group.
        Damage::RebalancedOnRestart => {
            let remedy = "A static member must close without leaving its group, and be back under the same group.instance.id within session.timeout.ms. The wire shows its LeaveGroup and JoinGroup requests.";
            let title = "A restart rebalances the group";
            return Explained::new("restart-rebalance", title, &violation.sentence, remedy).tentative();
        }
        Damage::RevokedInVain => {
            let remedy = "The timeline shows when each partition had no owner. With a cooperative assignor only the partitions that move should stop; try another version of the library.";
            let title = "A rebalance stops partitions that do not move";
            return Explained::new("needless-revocation", title, &violation.sentence, remedy).tentative();
        }
        Damage::WrongCommit => ("wrong-commit", "A commit is lost or goes back", ANOTHER_VERSION),
        Damage::WrongPosition => ("wrong-position", "A member reads from the wrong offset", ANOTHER_VERSION),
        Damage::Misplaced => (
            "partitioning",
            "Keys land on other partitions",
            "Give every producer of the topic the same partitioner: set partitioner=murmur2_random, which places keys as the Java client does.",
        ),
        Damage::TooSlow => {
            let remedy =
                "The timeline shows where the time went. After a member goes silent, that is its session.timeout.ms.";
            return Explained::new("too-slow", "A bound on time is exceeded", &violation.sentence, remedy).tentative();
        }
        Damage::Unmeasured => {
            ("no-answer", "A check has nothing to measure", "Add the steps that the check needs, or remove it.")
        }
    };
    let remedy = if case.evidence.application && remedy == ANOTHER_VERSION { IN_THE_APPLICATION } else { remedy };
    Explained::new(cause, title, &violation.sentence, remedy)
}
