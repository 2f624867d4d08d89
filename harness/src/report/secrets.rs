//! Keeps the secrets in a cell's settings out of its report.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::base::{HIDDEN, is_secret};
use crate::model::report::CellDetail;
use crate::model::report::observations::Observations;
use crate::model::settings::{Config, Properties};

/// Shorter values would match ordinary words and numbers in a log.
const SHORTEST_SOUGHT: usize = 6;

/// Hides each secret setting, and its value wherever a log or a message repeats it.
pub fn hide(detail: &mut CellDetail) {
    let secrets = secrets_of(detail);
    detail.settings.values_mut().for_each(|settings| *settings = settings.without_secrets());
    free_text(detail).for_each(|text| scrub(text, &secrets));
}

pub fn with_secrets_hidden(mut detail: CellDetail) -> CellDetail {
    hide(&mut detail);
    detail
}

/// A sentence about a cell, without the secrets in its settings. `detail` must not be abridged yet.
pub fn without_secrets(mut sentence: String, detail: &CellDetail) -> String {
    scrub(&mut sentence, &secrets_of(detail));
    sentence
}

/// Secrets that a cell's settings do not show: the run's own, the broker's, and those of the config that were not applied.
pub struct Secrets(BTreeSet<String>);

impl From<Secrets> for Vec<String> {
    fn from(secrets: Secrets) -> Self {
        secrets.0.into_iter().collect()
    }
}

impl Secrets {
    pub fn given(config: &Config, broker: &Properties) -> Self {
        let properties = [&config.common, &config.producer, &config.consumer, broker].into_iter().flatten();
        let mut values: Vec<_> = properties.filter(|(name, _)| is_secret(name)).map(|(_, value)| &**value).collect();
        config.native.values().flatten().for_each(|(name, value)| secret_options(value, is_secret(name), &mut values));
        Self(sought(values))
    }

    pub fn extend(&mut self, more: Vec<String>) {
        self.0.extend(more);
    }

    pub fn hide(&self, summary: &mut String, detail: &mut CellDetail) {
        // Reports are published, and the paths in a log would name whoever ran it.
        static HOME: LazyLock<Option<Regex>> = LazyLock::new(|| start_of_paths_in(&dirs::home_dir()?));
        for text in free_text(detail).chain([summary]) {
            scrub(text, &self.0);
            if let Some(Cow::Owned(short)) = HOME.as_ref().map(|home| home.replace_all(text, "~/")) {
                *text = short;
            }
        }
    }
}

fn start_of_paths_in(folder: &Path) -> Option<Regex> {
    let folder = folder.to_str()?.trim_end_matches('/');
    Regex::new(&format!(r"(?-u:\B){}/", regex::escape(folder))).ok().filter(|_| !folder.is_empty())
}

fn scrub(text: &mut String, secrets: &BTreeSet<String>) {
    // In reverse, a secret comes before any other that it starts with.
    for secret in secrets.iter().rev() {
        if text.contains(secret) {
            *text = text.replace(secret, HIDDEN);
        }
    }
}

fn secrets_of(detail: &CellDetail) -> BTreeSet<String> {
    let mut values = Vec::new();
    for settings in detail.settings.values() {
        values.extend(settings.properties.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value.as_str()));
        settings.native.iter().for_each(|(name, value)| secret_options(value, is_secret(name), &mut values));
    }
    sought(values)
}

fn sought(values: Vec<&str>) -> BTreeSet<String> {
    // A JAAS entry has its password in quotes, and an error may repeat that alone.
    let sought = values.into_iter().flat_map(|value| value.split('"').skip(1).step_by(2).chain([value]));
    sought.filter(|secret| secret.len() >= SHORTEST_SOUGHT && *secret != HIDDEN).map(str::to_owned).collect()
}

fn secret_options<'a>(value: &'a Value, secret: bool, found: &mut Vec<&'a str>) {
    match value {
        Value::Object(options) => {
            options.iter().for_each(|(name, value)| secret_options(value, secret || is_secret(name), found));
        }
        Value::Array(values) => values.iter().for_each(|value| secret_options(value, secret, found)),
        Value::String(text) if secret => found.push(text),
        _ => {}
    }
}

fn free_text(detail: &mut CellDetail) -> impl Iterator<Item = &mut String> {
    (detail.broker_log.iter_mut().chain(&mut detail.client_log).map(|line| &mut line.text))
        .chain(detail.settings.values_mut().flat_map(|it| it.overrides.iter_mut().chain(it.reasons.values_mut())))
        .chain(detail.diagnosis.iter_mut().flat_map(|found| found.evidence.iter_mut().chain([&mut found.title])))
        .chain(detail.wire.exchanges.iter_mut().filter_map(|exchange| exchange.facts.error_message.as_mut()))
        .chain(detail.attempts.iter_mut().flat_map(|attempt| {
            let problems = attempt.observations.iter_mut().flat_map(Observations::problems_mut);
            problems.map(|problem| &mut problem.sentence).chain([&mut attempt.summary])
        }))
        .chain(detail.steps.iter_mut().filter_map(|step| step.problem.as_mut()))
        .chain(detail.checks.iter_mut().filter_map(|check| check.problem.as_mut()))
        .chain(detail.timeline.iter_mut().map(|moment| &mut moment.text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::report::LogLine;
    use crate::model::settings::Resolved;

    #[test]
    fn only_a_path_that_starts_in_the_home_folder_is_shortened() {
        let home = start_of_paths_in(Path::new("/home/a.b/")).unwrap();
        let text = "/home/a.b/go [/home/a.b/.cache] /mnt/home/a.b/x /home/a.bc/x /home/axb/x";
        assert_eq!(home.replace_all(text, "~/"), "~/go [~/.cache] /mnt/home/a.b/x /home/a.bc/x /home/axb/x");
        assert!(start_of_paths_in(Path::new("/")).is_none());
    }

    #[test]
    fn the_runs_secrets_and_the_brokers_are_hidden_too() {
        let mut secrets = Secrets::given(&Config::default(), &[("ssl.key.password".into(), "hunter22".into())].into());
        secrets.extend(vec!["made-by-the-run".into()]);
        let mut summary = "Tried made-by-the-run.".to_owned();
        let broker_log = vec![LogLine { text: "bad hunter22".into(), ..LogLine::default() }];
        let mut detail = CellDetail { broker_log, ..CellDetail::default() };
        secrets.hide(&mut summary, &mut detail);
        assert_eq!((&*summary, &*detail.broker_log[0].text), ("Tried [hidden].", "bad [hidden]"));
    }

    #[test]
    fn a_secret_is_hidden_in_settings_and_logs() {
        let settings = Resolved {
            properties: [
                ("ssl.key.password".into(), "hunter22".into()),
                ("acks".into(), "all".into()),
                ("sasl.jaas.config".into(), r#"Plain required password="letmein";"#.into()),
            ]
            .into(),
            native: [("Net".into(), serde_json::json!({ "SASL": { "Password": "swordfish", "User": "ann" } }))].into(),
            ..Resolved::default()
        };
        let mut detail = CellDetail {
            settings: [("producer".into(), settings)].into(),
            client_log: vec![LogLine { text: "tried hunter22, then swordfish".into(), ..LogLine::default() }],
            ..CellDetail::default()
        };
        assert_eq!(without_secrets("refused letmein".into(), &detail), "refused [hidden]");
        hide(&mut detail);
        let json = serde_json::to_string(&detail).unwrap();
        assert!(["hunter22", "swordfish", "letmein"].iter().all(|secret| !json.contains(secret)), "{json}");
        assert!(json.contains(r#""acks":"all""#) && json.contains(r#""User":"ann""#), "{json}");
    }
}
