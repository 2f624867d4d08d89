//! Keeps the secrets in a cell's settings out of its report.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::model::CellDetail;

const HIDDEN: &str = "[hidden]";

/// Shorter values would match ordinary words and numbers in a log.
const SHORTEST_SOUGHT: usize = 6;

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let endings =
        r"password|passwd|passphrase|secret|token|credentials?|jaas.?config|key.?pem|user.?info|oauthbearer.config";
    Regex::new(&format!(r"(?i)({endings}|(keystore|ssl|private|secret|api|access|cert).?key)$"))
        .expect("a fixed pattern")
});

/// Whether a setting of this name holds a secret.
pub fn is_secret(name: &str) -> bool {
    SECRET_NAME.is_match(name.trim())
}

/// Hides each secret setting, and its value wherever a log or a message repeats it.
pub fn hide(detail: &mut CellDetail) {
    let mut found = BTreeSet::new();
    for settings in detail.settings.values_mut() {
        for (_, value) in settings.properties.iter_mut().filter(|(name, _)| is_secret(name)) {
            found.insert(std::mem::replace(value, HIDDEN.into()));
        }
        for (name, value) in &mut settings.native {
            hide_option(name, value, &mut found);
        }
        for entry in settings.not_applied.iter_mut().chain(&mut settings.inexpressible) {
            if let Some((name, value)) = entry.split_once('=').filter(|(name, _)| is_secret(name)) {
                found.insert(value.to_owned());
                *entry = format!("{name}={HIDDEN}");
            }
        }
    }
    found.retain(|secret| secret.len() >= SHORTEST_SOUGHT && secret != HIDDEN);
    for text in free_text(detail) {
        // In reverse, a secret comes before any other that it starts with.
        for secret in found.iter().rev() {
            if text.contains(secret) {
                *text = text.replace(secret, HIDDEN);
            }
        }
    }
}

fn hide_option(name: &str, value: &mut Value, found: &mut BTreeSet<String>) {
    match value {
        Value::Object(options) => options.iter_mut().for_each(|(name, value)| hide_option(name, value, found)),
        Value::Array(values) => values.iter_mut().for_each(|value| hide_option(name, value, found)),
        Value::String(_) | Value::Number(_) if is_secret(name) => {
            found.extend(std::mem::replace(value, HIDDEN.into()).as_str().map(str::to_owned));
        }
        _ => {}
    }
}

fn free_text(detail: &mut CellDetail) -> impl Iterator<Item = &mut String> {
    (detail.broker_log.iter_mut().chain(&mut detail.client_log).map(|line| &mut line.text))
        .chain(detail.settings.values_mut().flat_map(|settings| &mut settings.overrides))
        .chain(detail.diagnosis.iter_mut().flat_map(|found| found.evidence.iter_mut().chain([&mut found.title])))
        .chain(detail.attempts.iter_mut().map(|attempt| &mut attempt.summary))
        .chain(detail.steps.iter_mut().filter_map(|step| step.problem.as_mut()))
        .chain(detail.timeline.iter_mut().map(|moment| &mut moment.text))
}

#[cfg(test)]
mod tests {
    use super::super::model::LogLine;
    use super::*;
    use crate::settings::Resolved;

    #[test]
    fn a_secret_is_hidden_in_settings_and_logs() {
        let settings = Resolved {
            properties: [("ssl.key.password".into(), "hunter22".into()), ("acks".into(), "all".into())].into(),
            native: [("Net".into(), serde_json::json!({ "SASL": { "Password": "swordfish", "User": "ann" } }))].into(),
            inexpressible: vec!["sasl.jaas.config=Plain required password=\"letmein\";".into()],
            ..Resolved::default()
        };
        let mut detail = CellDetail {
            settings: [("producer".into(), settings)].into(),
            client_log: vec![LogLine { text: "tried hunter22, then swordfish".into(), ..LogLine::default() }],
            ..CellDetail::default()
        };
        hide(&mut detail);
        let json = serde_json::to_string(&detail).unwrap();
        assert!(["hunter22", "swordfish", "letmein"].iter().all(|secret| !json.contains(secret)), "{json}");
        assert!(json.contains(r#""acks":"all""#) && json.contains(r#""User":"ann""#), "{json}");
    }

    #[test]
    fn a_setting_that_only_mentions_a_key_is_shown() {
        for name in ["key.serializer", "ssl.key.location", "sasl.oauthbearer.token.endpoint.url"] {
            assert!(!is_secret(name), "{name}");
        }
    }
}
