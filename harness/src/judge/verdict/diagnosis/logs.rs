//! What the logs say, for a failure that the wire does not explain.

use std::sync::LazyLock;

use regex::Regex;

use super::Explained;
use super::case::Case;
use crate::judge::verdict::Cause;
use crate::judge::verdict::evidence::quoted;
use crate::model::report::LogLine;

/// How much a line says of a failure, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Severity {
    Warning,
    Error,
    /// The line names a class of exception.
    Exception,
    /// Nothing in the library handled it, so a thread or a task may have ended.
    Uncaught,
}

fn severity(text: &str) -> Option<Severity> {
    static PATTERNS: LazyLock<[(Option<Severity>, Regex); 5]> = LazyLock::new(|| {
        [
            // The frames of a stack trace, and lines that only inform.
            (None, r#"^(\s|at |File "|raise |(?i:info|debug|trace)\b)"#),
            (Some(Severity::Uncaught), r"(?i)uncaught|unhandled|exception in thread|never retrieved|panicked|^panic:"),
            (Some(Severity::Exception), r"\b[A-Z]\w*(Error|Exception)\b"),
            (Some(Severity::Error), r"(?i)\b(error|fatal|severe|critical|failed|failure|cannot|unable)\b"),
            (Some(Severity::Warning), r"(?i)\bwarn(ing)?\b"),
        ]
        .map(|(severity, pattern)| (severity, Regex::new(pattern).expect("a fixed pattern")))
    });
    PATTERNS.iter().find(|(_, pattern)| pattern.is_match(text))?.0
}

/// The gravest of these lines; of equals the first, as later ones tend to follow from it.
fn gravest<'a>(lines: impl DoubleEndedIterator<Item = &'a LogLine>) -> Option<(Severity, &'a LogLine)> {
    lines.rev().filter_map(|line| Some((severity(&line.text)?, line))).max_by_key(|(severity, _)| *severity)
}

/// The line of the client's own log that says most of this failure. Errors of earlier steps did not stop those steps,
/// so of them only one that nothing handled counts.
fn telling<'a>(case: &Case<'a>) -> Option<(Severity, &'a LogLine)> {
    let counts = |line: &&LogLine| case.in_last_step(line.at_ms) || severity(&line.text) == Some(Severity::Uncaught);
    gravest(case.client_log().filter(|line| line.own).filter(counts))
}

/// A line without its level. Python names the exception of an `Exception in thread` only at the end of its trace.
pub fn words(case: &Case<'_>, line: &LogLine) -> String {
    let text = ["error ", "warn "].iter().find_map(|level| line.text.strip_prefix(level)).unwrap_or(&line.text);
    let later = case.client_log().skip_while(|other| !std::ptr::eq(*other, line)).skip(1);
    let mut trace = later.filter(|other| other.source == line.source).peekable();
    let raised = (trace.next_if(|next| next.text.starts_with("Traceback")))
        .and_then(|_| trace.find(|other| severity(&other.text) == Some(Severity::Exception)));
    quoted(&raised.map_or(text.to_owned(), |raised| format!("{text} {}", raised.text)))
}

/// Completes a sentence with the error in the client's log, if it has one.
pub fn client_words(case: &Case<'_>) -> String {
    let error = telling(case).filter(|(severity, _)| *severity >= Severity::Error);
    error.map_or(String::new(), |(_, line)| format!("; its log says {}", words(case, line)))
}

pub fn lines(case: &Case<'_>) -> Vec<String> {
    let last = || case.client_log().rfind(|line| line.own && !line.text.starts_with("info "));
    let client = telling(case).map(|(_, line)| line).or_else(last);
    let client = client.map(|line| format!("Client's log: {}", words(case, line)));
    case.broker_exception().map(|line| format!("Broker's log: {}", quoted(line))).into_iter().chain(client).collect()
}

pub fn uncaught(case: &Case<'_>) -> Option<Explained> {
    logged(case, Severity::Uncaught)
}

pub fn logged_error(case: &Case<'_>) -> Option<Explained> {
    logged(case, Severity::Error)
}

fn logged(case: &Case<'_>, least: Severity) -> Option<Explained> {
    let cause = case.stop.map(|stop| &stop.cause).filter(|cause| !matches!(cause, Cause::Wrong(_)))?;
    let (severity, line) = telling(case).filter(|(severity, _)| *severity >= least)?;
    // The log often only repeats the error that the application was given.
    let repeats = |message: &str| !message.is_empty() && (line.text.contains(message) || message.contains(&line.text));
    if case.error().is_some_and(|error| repeats(&error.message)) {
        return None;
    }
    let (title, remedy) = match severity {
        Severity::Uncaught => ("The client logs an error that it does not handle", case.another_version()),
        _ => ("The client logs an error", ""),
    };
    let summary = format!("{}; the client's log says {}.", cause.to_string().trim_end_matches('.'), words(case, line));
    let explained = Explained::new("logged-error", title, summary, remedy).shown_by(case.last_requests());
    Some(explained.about(case.authors(line)).tentative())
}

/// Completes a sentence with what is left in the logs when no rule fits. None of it is known to be the cause.
pub fn leftovers(case: &Case<'_>) -> Option<String> {
    let own = gravest(case.client_log().filter(|line| line.own));
    let others = gravest(case.evidence.client_log.iter().filter(|line| line.own));
    let shared = gravest(case.client_log().filter(|line| !line.own && case.in_last_step(line.at_ms)));
    let of_client = |(_, line): (Severity, &LogLine)| {
        let when = if case.in_last_step(line.at_ms) { "" } else { "in an earlier step, " };
        format!("; {when}the client logged {}", words(case, line))
    };
    let of_process = |(_, line): (Severity, &LogLine)| {
        format!("; its process logged {}, perhaps for another cell", words(case, line))
    };
    let is_error = |(severity, _): &(Severity, &LogLine)| *severity >= Severity::Error;
    (own.filter(is_error).map(of_client))
        .or_else(|| case.broker_exception().map(|line| format!("; the broker logged {}", quoted(line))))
        .or_else(|| others.filter(is_error).map(|(_, line)| format!("; {} logged {}", line.source, words(case, line))))
        .or_else(|| shared.filter(is_error).map(of_process))
        .or_else(|| own.map(of_client))
}
