//! In a cell with roles, "the client" is not enough: a sentence says which client it is about.

use super::Explained;
use crate::judge::verdict::{Evidence, Participant};

fn label(one: &Participant) -> String {
    one.role.as_ref().map_or(one.client.clone(), |role| format!("{} (as {role})", one.client))
}

/// `label` for the client behind this id, in a cell with roles.
pub fn of(evidence: &Evidence, client_id: &str) -> Option<String> {
    evidence.participants.iter().find(|one| one.client_id == client_id && evidence.has_roles).map(label)
}

pub fn name_the_client(evidence: &Evidence, mut explained: Explained) -> Explained {
    let about: Vec<_> = evidence.participants.iter().filter(|one| explained.about.contains(&one.client_id)).collect();
    let Some(first) = about.first().filter(|_| evidence.has_roles) else { return explained };
    if about.iter().any(|other| other.role != first.role) {
        if about.iter().all(|one| explained.summary.contains(&label(one))) {
            return explained;
        }
        let parts: Vec<_> = about.iter().map(|one| format!("{} is {}", one.name, label(one))).collect();
        explained.summary = format!("{} Here {}.", explained.summary, parts.join(", and "));
        return explained;
    }
    let name = label(first);
    explained.summary = match explained
        .summary
        .strip_prefix("The client ")
        .or(explained.summary.strip_prefix(&format!("{} ", first.client)))
    {
        Some(rest) => format!("{name} {rest}"),
        None if explained.summary.contains(&name) => explained.summary,
        None => format!("{name}: {}", explained.summary),
    };
    // Reports list a cell under its own client, so a partner's problem must say whose it is.
    if first.role.is_some() {
        let diagnosis = &mut explained.diagnosis;
        diagnosis.title = format!("{name}: {}", diagnosis.title);
        if !diagnosis.remedy.is_empty() {
            diagnosis.remedy = format!("For {name}: {}", diagnosis.remedy);
        }
    }
    explained
}
