//! A step in a few words, for reports.

use std::fmt;

use super::{CopyMethod, Expect, NodeStep, Step, TransactionEnd, Until, WireFault, Write};
use crate::base::text::count;

fn part<T: fmt::Display>(label: &str, value: Option<T>) -> String {
    value.map_or(String::new(), |value| format!("{label}{value}"))
}

fn write(write: &Write) -> String {
    let records = write.records.map_or(write.keys.len().max(1), |records| records as usize);
    let transaction = write.transaction.map(|end| if end == TransactionEnd::Commit { "commits" } else { "aborts" });
    [
        count(records, "record"),
        part(" of ", write.size.map(|size| format!("{} bytes", size.0))),
        part(" with ", (!write.headers.is_empty()).then_some("headers")),
        part(" to ", write.topic.as_ref()),
        part(" as ", write.role.as_ref()),
        part(" in a transaction that ", transaction),
        part(", to be ", (write.expect == Expect::Refused).then_some("refused")),
    ]
    .concat()
}

fn node(target: &NodeStep) -> String {
    [
        part("", target.node),
        part("that leads ", target.leader_of.as_ref()),
        part("that coordinates ", target.coordinator_of.as_ref()),
    ]
    .concat()
}

fn wire(fault: &WireFault) -> String {
    [
        fault.api.clone().unwrap_or_else(|| "any request".to_owned()),
        part(" of ", fault.client.as_ref()),
        part(" by ", fault.by.map(|by| humantime::format_duration(by.0))),
        part(" with ", fault.error.as_ref()),
        part(" x", fault.times),
    ]
    .concat()
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let topic = |topic: &Option<String>| topic.clone().unwrap_or_default();
        let (verb, rest) = match self {
            Self::Produce(step) => ("produce", write(step)),
            Self::Seed(step) => ("seed", write(step)),
            Self::Traffic(step) => (
                "traffic",
                part("at ", step.rate.map(|rate| format!("{rate}/s"))) + &part(" from ", step.producer.as_ref()),
            ),
            Self::StopTraffic(_) => ("stop-traffic", String::new()),
            Self::Join(step) => {
                ("join", step.names().cloned().collect::<Vec<_>>().join(", ") + &part(" as ", step.role.as_ref()))
            }
            Self::Balanced(step) => ("balanced", topic(&step.group)),
            Self::Consume(step) => {
                let until = if step.until == Some(Until::Fresh) { "until fresh" } else { "until the end" };
                let amount = step.records.map_or(until.to_owned(), |records| format!("{records} records"));
                ("consume", amount + &part(", by ", step.member.as_ref().or(step.group.as_ref())))
            }
            Self::Commit(step) => {
                let thread = part(" from ", step.from_another_thread.then_some("another thread"));
                (
                    "commit",
                    step.member.clone() + &thread + &part(", ", (step.retries > 0).then_some("again on an error")),
                )
            }
            Self::Rewind(step) => {
                ("rewind", step.member.clone() + &part(" in ", step.only_assigned.then_some("what it still owns")))
            }
            Self::WakeUp(step) => ("wake-up", step.member.clone()),
            Self::CopyOffsets(step) => {
                let shifted = (step.by == CopyMethod::ResetThenShift).then_some("reset-then-shift");
                ("copy-offsets", format!("to {}", step.to) + &part(" by ", shifted))
            }
            Self::Seek(step) => ("seek", format!("{} to offset {}", step.member, step.offset)),
            Self::Leave(step) => ("leave", step.member.clone()),
            Self::AddPartitions(step) => ("add-partitions", format!("up to {}", step.total)),
            Self::AlterTopic(step) => ("alter-topic", step.config.keys().cloned().collect::<Vec<_>>().join(", ")),
            Self::DeleteRecords(step) => ("delete-records", format!("before offset {}", step.before)),
            Self::Compacted(step) => ("compacted", topic(&step.topic)),
            Self::SetOffsets(step) => {
                ("set-offsets", format!("to {}", step.offset) + &part(" for ", step.group.as_ref()))
            }
            Self::StopNode(step) => ("stop-node", node(step)),
            Self::KillNode(step) => ("kill-node", node(step)),
            Self::PauseNode(step) => ("pause-node", node(step)),
            Self::RestartNode(step) => ("restart-node", node(step)),
            Self::RestoreNodes(_) => ("restore-nodes", String::new()),
            Self::RollingRestart(_) => ("rolling-restart", String::new()),
            Self::RollingUpgrade(step) => ("rolling-upgrade", part("to ", step.to.as_ref())),
            Self::KillMember(step) => ("kill-member", step.member.clone()),
            Self::FreezeMember(step) => ("freeze-member", step.member.clone()),
            Self::ThawMember(step) => ("thaw-member", step.member.clone()),
            Self::StallMember(step) => {
                let time = humantime::format_duration(step.duration.0);
                ("stall-member", format!("{} for {time}", step.member) + &part(", ", step.pause.then_some("paused")))
            }
            Self::Delay(step) => ("delay", wire(step)),
            Self::Cut(step) => ("cut", wire(step)),
            Self::BlackHole(step) => ("black-hole", wire(step)),
            Self::ReplyError(step) => ("reply-error", wire(step)),
            Self::LoseReply(step) => ("lose-reply", wire(step)),
            Self::Heal(_) => ("heal", String::new()),
            Self::Refused(step) => ("refused", format!("with {}", step.because.in_words())),
            Self::Reauthenticated(_) => ("reauthenticated", String::new()),
        };
        f.write_str(format!("{verb} {}", rest.trim()).trim_end())
    }
}
