//! The keys of an incident that say what runs, and how a part, a remedy or a stand-in changes them. Pure.

use crate::base::yaml::{Node, Value};
use crate::base::{InputError, Problem};
use crate::plan::files::matrix::ClientItem;

/// These say what runs.
const KEYS: [&str; 9] = ["broker", "client", "security", "settings", "acls", "roles", "time-scale", "scenario", "with"];
/// A scenario's keys that may stand beside them.
pub const SCENARIO_KEYS: [&str; 7] = ["topics", "steps", "checks", "params", "within", "requires", "prefer"];
/// An incident is a matrix of one cell, and may be written as one.
const PLURALS: [(&str, &str); 4] =
    [("brokers", "broker"), ("clients", "client"), ("configs", "settings"), ("scenarios", "scenario")];

/// The keys of `level` that say what runs, in their one spelling. It may also have the keys in `own`.
pub fn keys_of(level: &Node, own: &[&str]) -> Result<Node, InputError> {
    if !matches!(level.value, Value::Map(_)) {
        return Err(level.error("expected a map").hint("`kmatrix list incidents` has examples"));
    }
    let mut entries: Vec<(Node, Node)> = Vec::new();
    for (key, value) in level.entries().iter().filter(|(key, _)| !own.iter().any(|word| key.is_word(word))) {
        let known = KEYS.iter().chain(&SCENARIO_KEYS).copied();
        let (name, value) =
            match (known.clone().find(|word| key.is_word(word)), PLURALS.iter().find(|(word, _)| key.is_word(word))) {
                (Some(name), _) => (name, value),
                (None, Some((plural, name))) => (*name, only(plural, value)?),
                (None, None) => {
                    return Err(key.refuse(Problem::unknown(
                        "key",
                        key.text().unwrap_or_default(),
                        known.chain(own.iter().copied()),
                    )));
                }
            };
        if entries.iter().any(|(other, _)| other.is_word(name)) {
            return Err(key.error(format!("`{name}` is given twice")).hint("keep one"));
        }
        entries.push((word(key, name), if name == "steps" { flattened(value) } else { value.clone() }));
    }
    Ok(map(level, entries))
}

fn only<'a>(plural: &str, list: &'a Node) -> Result<&'a Node, InputError> {
    match (plural, list.entries(), list.items()) {
        ("configs", [(_, config)], _) => Ok(config),
        (_, _, [item]) if plural != "configs" => Ok(item),
        _ => Err(list
            .error(format!("an incident has one entry under `{plural}`"))
            .hint("put each other one in a remedy")),
    }
}

/// A list among the steps stands for its items, so that an anchor can name several.
fn flattened(steps: &Node) -> Node {
    let Value::List(items) = &steps.value else { return steps.clone() };
    Node { place: steps.place.clone(), value: Value::List(items.iter().flat_map(Node::items).cloned().collect()) }
}

/// Maps merge, a null removes its key, and anything else replaces what was there.
pub fn merged(base: &Node, change: &Node) -> Node {
    if !matches!(change.value, Value::Map(_)) {
        return change.clone();
    }
    let mut entries = base.entries().to_vec();
    for (key, value) in change.entries() {
        let name = key.text().unwrap_or_default();
        let old = entries.iter().position(|(other, _)| other.is_word(name)).map(|at| entries.remove(at).1);
        match old {
            Some(_) if value.is_null() => {}
            Some(old) => entries.push((key.clone(), merged(&spelled_out(name, &old), value))),
            None => entries.push((key.clone(), value.clone())),
        }
    }
    map(change, entries)
}

/// An entry that is one word, as the map that it stands for.
pub fn spelled_out(key: &str, entry: &Node) -> Node {
    let Some(text) = entry.text().filter(|_| !entry.is_null()) else { return entry.clone() };
    let client = ClientItem::from(text.to_owned());
    let fields = match key {
        "broker" => vec![("version", Some(text.to_owned()))],
        "scenario" => vec![("use", Some(text.to_owned()))],
        "client" => vec![("library", client.library), ("version", client.version)],
        _ => return entry.clone(),
    };
    let fields = fields.into_iter().filter_map(|(name, text)| Some((word(entry, name), word(entry, &text?))));
    map(entry, fields.collect())
}

/// Such as `settings.consumer.session.timeout.ms: 45000`, for each value that `change` gives, other than steps.
pub fn describe(change: &Node) -> Vec<String> {
    let entry = |(key, value): &(Node, Node)| {
        let key = key.text().unwrap_or_default();
        match &value.value {
            _ if value.is_null() => vec![format!("{key}: removed")],
            _ if crate::base::is_secret(key) => vec![format!("{key}: {}", crate::base::HIDDEN)],
            Value::Scalar { text, .. } => vec![format!("{key}: {}", crate::base::text::clip(text, 80))],
            Value::List(_) if key == "steps" => Vec::new(),
            Value::List(items) => {
                let words = items.iter().map(|item| item.text().unwrap_or("…"));
                vec![format!("{key}: {}", words.collect::<Vec<_>>().join(", "))]
            }
            Value::Map(_) => describe(value).into_iter().map(|rest| format!("{key}.{rest}")).collect(),
        }
    };
    change.entries().iter().flat_map(entry).collect()
}

/// Text that errors show at `place`.
pub fn word(place: &Node, text: &str) -> Node {
    Node { place: place.place.clone(), value: Value::Scalar { text: text.into(), plain: false } }
}

pub fn map(place: &Node, entries: Vec<(Node, Node)>) -> Node {
    Node { place: place.place.clone(), value: Value::Map(entries) }
}
