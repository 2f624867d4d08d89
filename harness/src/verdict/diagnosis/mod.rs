//! Why a cell did not pass. Each rule reads the evidence, and none knows any client's version.
//!
//! A new diagnosis is a function from a `Case` to an `Explained`, listed in `RULES`.

mod auth;
mod case;
mod damage;
mod features;
mod groups;
mod loops;
mod reading;
mod sizes;
#[cfg(test)]
mod tests;
mod versions;

use super::evidence::quoted;
use super::{Cause, Evidence, Symptom};
use crate::driver::protocol::ErrorKind;
use crate::history::checks::Damage;
use crate::report::model::Diagnosis;
pub use auth::{is_denial, is_login, is_refused_login};
use case::Case;
pub use loops::hopeless;

type Rule = fn(&Case<'_>) -> Option<Explained>;

/// For a step that the client did not get through. The first rule that fits wins, so the more telling come first.
const RULES: &[Rule] = &[
    auth::refusal_not_reported,
    versions::refused,
    auth::login_refused,
    auth::tls_handshake,
    auth::missing_right,
    features::stored_format,
    features::written_format,
    features::zstd_needs_newer_request,
    features::broker_lacks,
    versions::idempotent_by_default,
    versions::none_in_common,
    versions::login_too_new,
    sizes::over_the_brokers_limit,
    sizes::producer_stays_broken,
    sizes::over_the_clients_limit,
    sizes::over_the_fetch_size,
    groups::no_assignor_in_common,
    groups::join_outlasts_timeout,
    reading::codec_lacking,
    reading::waits_outside_the_log,
    reading::finds_no_start,
    loops::retry_loop,
    loops::answered_with_error,
    loops::closed_by_broker,
    reading::fetched_but_not_delivered,
];

pub struct Explained {
    pub summary: String,
    pub diagnosis: Diagnosis,
    /// The evidence shows a cause that more time would not have cured.
    pub definite: bool,
}

impl Explained {
    fn new(cause: &str, title: impl Into<String>, summary: impl Into<String>, remedy: impl Into<String>) -> Self {
        let diagnosis =
            Diagnosis { cause: cause.to_owned(), title: title.into(), evidence: Vec::new(), remedy: remedy.into() };
        Self { summary: summary.into(), diagnosis, definite: true }
    }

    fn shown_by(mut self, evidence: impl IntoIterator<Item = String>) -> Self {
        self.diagnosis.evidence.extend(evidence);
        self
    }

    fn tentative(self) -> Self {
        Self { definite: false, ..self }
    }
}

pub fn explain(evidence: &Evidence, symptom: &Symptom<'_>) -> Explained {
    let stop = match symptom {
        Symptom::Dropped(dropped) => return features::dropped(&Case::new(evidence, None), dropped),
        Symptom::Damaged(violation) => {
            let case = Case::new(evidence, None);
            let refused =
                (violation.damage == Damage::LostWrite).then(|| sizes::over_the_brokers_limit(&case)).flatten();
            return refused
                .unwrap_or_else(|| damage::explain(&case, violation))
                .shown_by([format!("Check: {}", violation.sentence)]);
        }
        Symptom::Stopped(stop) => stop,
    };
    let case = Case::new(evidence, Some(stop));
    let seen = stop.cause.to_string();
    match &stop.cause {
        Cause::Harness(cause) => {
            let (summary, diagnosis) = no_answer(cause);
            Explained { summary, diagnosis, definite: true }
        }
        Cause::ClientError { error, .. } if error.blames_the_runtime() => {
            let remedy = "Name a runtime that suits this release, with `interpreter` or `image` in the client's entry.";
            Explained::new("unsuitable-runtime", "The library does not work on this runtime", &error.message, remedy)
        }
        Cause::ClientError { error, .. } if error.kind == ErrorKind::Driver => Explained::new(
            "driver",
            "The driver failed",
            seen,
            "This is a fault of the driver, not of the pairing: report it to the driver's author.",
        ),
        Cause::ClientError { error, .. } if error.kind == ErrorKind::Unsupported => {
            library_lacks(format!("This version of the library cannot do what was asked: {}.", quoted(&error.message)))
        }
        Cause::LibraryLacks(sentence) => library_lacks(sentence.clone()),
        Cause::BrokerLacks(sentence) => Explained::new(
            "broker-lacks-feature",
            sentence.trim_end_matches('.'),
            sentence,
            "Nothing is wrong with the client. Exclude the scenario for this broker if you do not want to see it.",
        ),
        Cause::GotIn(flaw) => auth::got_in(*flaw, seen).shown_by(case.last_requests()),
        Cause::Crash(_) => {
            let seen = last_words(evidence)
                .map_or(seen.clone(), |words| format!("{}, saying {}.", seen.trim_end_matches('.'), quoted(words)));
            let remedy = "The client's log shows its last words. Try another version of the library, and report the crash to its authors.";
            Explained::new("client-crash", "The client's process crashed or hung", seen, remedy)
                .shown_by(case.last_requests())
                .shown_by(case.log_lines())
        }
        Cause::Wrong(_) | Cause::ClientError { .. } | Cause::Deadline { .. } | Cause::Repeating { .. } => {
            let explained =
                RULES.iter().find_map(|rule| rule(&case)).unwrap_or_else(|| unexplained(&case, &stop.cause));
            explained.shown_by([format!("Application: {seen}")]).shown_by(case.log_lines())
        }
    }
}

/// The line with which a runtime announces a crash.
fn last_words(evidence: &Evidence) -> Option<&str> {
    let announces =
        |text: &&str| ["panic", "fatal", "Fatal", "Assert", "Error:"].iter().any(|word| text.contains(word));
    let lines = evidence.client_log.iter().filter(|line| line.own && line.source == "process");
    lines.map(|line| line.text.as_str()).rfind(announces)
}

fn library_lacks(sentence: String) -> Explained {
    let remedy =
        "Do without it, use a library or version that has it, or give the library's own option under `native`.";
    Explained::new("library-lacks-feature", sentence.trim_end_matches('.'), &sentence, remedy)
}

fn unexplained(case: &Case<'_>, cause: &Cause) -> Explained {
    let (title, summary) = match cause {
        Cause::ClientError { doing, error } => {
            let title = format!(
                "{doing} failed{}",
                if error.class.is_empty() { String::new() } else { format!(" with {}", error.class) }
            );
            (
                title,
                format!(
                    "{doing} failed with {}, and the wire shows no refusal by the broker.",
                    quoted(&error.to_string())
                ),
            )
        }
        Cause::Wrong(sentence) => (sentence.trim_end_matches('.').to_owned(), sentence.clone()),
        _ => (
            "The client hung, for no cause that the evidence shows".to_owned(),
            format!("{}; the evidence shows no cause.", cause.to_string().trim_end_matches('.')),
        ),
    };
    let remedy = "The evidence is not enough to name a cause. Read the client's log and its last requests; `--repeat 10` shows whether it is a race.";
    Explained::new("unexplained", title, summary, remedy).shown_by(case.last_requests()).tentative()
}

/// The summary and diagnosis of a cell that the harness or the machine left without an answer.
pub fn no_answer(cause: &str) -> (String, Diagnosis) {
    let words = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    let summary = console::truncate_str(&words, 500, "…").into_owned();
    let title = summary.split(": ").next().unwrap_or_default().trim_end_matches('.').to_owned();
    let remedy = "This says nothing about the pairing. Mend the cause and run it again; `kmatrix doctor` shows what this machine lacks.".to_owned();
    let evidence =
        cause.lines().filter(|_| words != summary || cause.contains('\n')).take(40).map(str::to_owned).collect();
    (summary, Diagnosis { cause: "no-answer".to_owned(), title, evidence, remedy })
}
