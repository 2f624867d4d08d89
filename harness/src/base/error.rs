//! Bad input, shown with the line that it is on.

use std::fmt::{self, Display};
use std::sync::{Arc, LazyLock};

use regex::Regex;

/// Bad input. The command exits 2.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct InputError {
    pub message: String,
}

impl InputError {
    /// Bad input that has no place in a file, such as a flag.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }

    /// Adds what to do about it.
    pub fn hint(self, hint: impl Display) -> Self {
        Self::new(format!("{}\n  hint: {}", self.message, printable(&hint.to_string())))
    }
}

/// What is wrong with a word and what to do about it, before it is known where the word stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub what: String,
    pub hint: String,
}

impl Problem {
    pub fn new(what: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { what: what.into(), hint: hint.into() }
    }

    /// `word` is none of the `known` names of its `kind`.
    pub fn unknown(kind: &str, word: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::new(format!("unknown {kind} `{word}`"), suggest(word, known))
    }
}

impl From<Problem> for InputError {
    fn from(problem: Problem) -> Self {
        Self::new(printable(&problem.what)).hint(problem.hint)
    }
}

/// The known word that `word` most likely means, or else the choice.
pub fn suggest(word: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const LISTED: usize = 16;
    let known: indexmap::IndexSet<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
    let word: String = word.to_lowercase().chars().take(100).collect();
    let likeness = |name: &String| {
        let name = name.to_lowercase();
        let contained = word.len() > 2 && name.len() > 2 && (name.contains(&word) || word.contains(&name));
        strsim::normalized_damerau_levenshtein(&word, &name).max(if contained { 0.6 } else { 0.0 })
    };
    let nearest = known.iter().rev().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    let listed = known.iter().take(LISTED).map(String::as_str).collect::<Vec<_>>().join(", ");
    match nearest {
        None => "there is none to choose from here".to_owned(),
        Some((likeness, name)) if likeness >= 0.6 => format!("did you mean `{name}`?"),
        Some(_) if known.len() > LISTED => format!("choose from {listed} and {} more", known.len() - LISTED),
        Some(_) => format!("choose from {listed}"),
    }
}

/// A text that was read, and what to call it.
pub struct SourceText {
    pub name: String,
    pub text: String,
}

/// A stretch of one line of a source.
#[derive(Clone)]
pub struct Place {
    pub source: Arc<SourceText>,
    /// From 1.
    pub line: usize,
    /// In characters, from 0.
    pub column: usize,
    pub width: usize,
}

impl Place {
    pub fn error(&self, what: impl Display) -> InputError {
        const BEFORE: usize = 70;
        const SHOWN: usize = 140;
        let line = without_secrets(self.source.text.lines().nth(self.line.saturating_sub(1)).unwrap_or_default());
        let skipped = self.column.saturating_sub(BEFORE);
        let shown = printable(&line.chars().skip(skipped).take(SHOWN).collect::<String>());
        let indent = self.column - skipped;
        let marks = "^".repeat(self.width.min(shown.chars().count().saturating_sub(indent)).max(1));
        let what = printable(&without_secrets(&what.to_string()).chars().take(500).collect::<String>());
        InputError::new(format!(
            "{self}:{}: {what}\n{:>5} | {shown}\n      | {:indent$}{marks}",
            self.column + 1,
            self.line,
            ""
        ))
    }

    pub fn refuse(&self, problem: Problem) -> InputError {
        self.error(problem.what).hint(problem.hint)
    }
}

/// `file:line`.
impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// Errors end up in CI logs, so a quoted line stops at the first key that may hold a secret.
fn without_secrets(line: &str) -> String {
    static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"([\w.-]+)["']?\s*[:=]\s*"#).expect("a valid pattern"));
    let secret = KEY.captures_iter(line).find(|found| super::secret::is_secret(&found[1]));
    match secret.and_then(|found| found.get(0)) {
        Some(key) => format!("{}{}", &line[..key.end()], super::secret::HIDDEN),
        None => line.to_owned(),
    }
}

fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_a_near_word_and_otherwise_lists() {
        assert_eq!(suggest("brokres", ["clients", "brokers"]), "did you mean `brokers`?");
        assert_eq!(suggest("zebra", ["clients", "brokers"]), "choose from clients, brokers");
    }

    #[test]
    fn a_quoted_line_keeps_its_secret() {
        let text = "common: { ack: 1, sasl.password: hunter2 }".to_owned();
        let place =
            Place { source: Arc::new(SourceText { name: "m.yaml".into(), text }), line: 1, column: 10, width: 3 };
        let message = place.error("unknown").message;
        assert!(message.contains("ack: 1") && !message.contains("hunter2"), "{message}");
    }
}
