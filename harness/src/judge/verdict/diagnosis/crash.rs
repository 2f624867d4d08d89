//! The client's process died, stopped answering or flooded its output.

use std::sync::LazyLock;

use regex::Regex;

use super::case::Case;
use super::{Explained, logs};
use crate::judge::verdict::evidence::quoted;
use crate::model::client::Retired;

pub fn explain(case: &Case<'_>, what: &str) -> Explained {
    let lines: Vec<_> = case
        .client_log()
        .filter(|line| line.own && line.source.starts_with("process"))
        .map(|line| &*line.text)
        .collect();
    let announced = lines.iter().rposition(|line| announces_crash(line));
    let saying = announced.map_or(String::new(), |at| format!(", saying {}", quoted(lines[at])));
    let frame = announced.and_then(|at| innermost_frame(&lines, at));
    let place = frame.map_or(String::new(), |frame| format!(", in {frame}"));
    let assumed = case.assumed_release();
    let setting = assumed.as_ref().map_or(String::new(), |assumed| format!(" {}", assumed.sentence()));
    let hung = what.contains(&Retired::Unresponsive.to_string());
    let did = match () {
        () if hung => "hung",
        () if what.contains(&Retired::Flooded.to_string()) => "had to be stopped",
        () => "crashed",
    };
    let summary = format!("The client {did}: {what}{saying}{place}.{setting}");
    let remedy = match assumed.and_then(|assumed| assumed.lower()) {
        Some(lower) => format!("{lower} If it still crashes, try another version of the library."),
        None => case.another_version().to_owned(),
    };
    let explained = Explained::new("client-crash", "The client's process crashed or hung", summary, remedy)
        .shown_by(case.last_requests())
        .shown_by(logs::lines(case));
    if hung { explained.tentative() } else { explained }
}

fn announces_crash(line: &str) -> bool {
    static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^panic: |panicked|[Ff]atal|Assert|Error:|Exception in thread|^SIG[A-Z]+: |\(\w*Error\)$")
            .expect("a fixed pattern")
    });
    // Frames are indented, and a line with a level is the library's ordinary log.
    !line.starts_with(char::is_whitespace)
        && !["warn ", "error ", "info "].iter().any(|level| line.starts_with(level))
        && ANNOUNCEMENT.is_match(line)
}

/// The deepest frame of the trace around the announcement that is not the language's own, such as `encode (set.go:9)`.
fn innermost_frame(lines: &[&str], announced: usize) -> Option<String> {
    static FRAMES: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        [
            // Go gives a function and its file on two lines. Only a module's path has a dot in its first part.
            r"^[\w-]+\.[\w.-]+/(?:\S*/)?(?<function>\S+)\(.*\)\n\s+(?<file>\S+):(?<line>\d+)",
            // Java and Node.
            r"^\s+at (?<function>[^(\n]+?) ?\((?<file>[^():\n]+):(?<line>\d+)",
            // Python.
            r#"^\s+File "(?<file>[^"]+)", line (?<line>\d+),? in (?<function>\S+)"#,
            // Ruby.
            r"^\s*(?:from )?(?<file>\S+\.rb):(?<line>\d+):in [`'](?<function>[^']+)'",
            // Rust.
            r"^.*panicked at (?<file>\S+\.rs):(?<line>\d+)",
        ]
        .map(|pattern| Regex::new(pattern).expect("a fixed pattern"))
    });
    static LANGUAGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"at (java|javax|jdk|sun)\.|/lib/python[\d.]+/[\w/]+\.py|/rustc/"#).expect("a fixed pattern")
    });
    let frame = |at: usize| {
        let text = lines[at..].iter().take(2).copied().collect::<Vec<_>>().join("\n");
        let found =
            FRAMES.iter().find_map(|pattern| pattern.captures(&text)).filter(|found| !LANGUAGE.is_match(&found[0]))?;
        let place = format!("{}:{}", found["file"].rsplit('/').next()?, &found["line"]);
        Some(found.name("function").map_or(place.clone(), |function| format!("{} ({place})", function.as_str())))
    };
    // Python prints its frames before the exception, innermost last.
    let mut before = (0..announced).rev().take_while(|at| lines[*at].starts_with(char::is_whitespace));
    (announced..lines.len()).find_map(frame).or_else(|| before.find_map(frame))
}
