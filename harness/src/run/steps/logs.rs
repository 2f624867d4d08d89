//! The lines of the clients' and the brokers' logs that bear on one attempt.

use std::collections::BTreeSet;

use super::Ctx;
use super::clients::OpenClients;
use crate::model::kafka::trace::Trace;
use crate::model::report::LogLine;

const MOST_LOG_LINES: usize = 200;

pub fn client_log(ctx: Ctx<'_>, clients: &OpenClients) -> Vec<LogLine> {
    let state = ctx.recorder.state();
    let mut lines: Vec<_> = state.log.iter().cloned().collect();
    for (driver, shared) in &state.processes {
        let source = clients.process_name(ctx.cell, driver);
        let process = driver.log_since(ctx.recorder.began).into_iter().map(|(at, text)| LogLine {
            at_ms: ctx.recorder.ms(at).round(),
            source: source.clone(),
            own: !shared || text.contains(ctx.names.prefix),
            text,
        });
        let mut process: Vec<_> = process.collect();
        claim_traces(&mut process);
        lines.extend(capped(process));
    }
    lines.sort_by(|one, other| one.at_ms.total_cmp(&other.at_ms));
    lines
}

pub fn broker_log(ctx: Ctx<'_>, trace: &Trace) -> Vec<LogLine> {
    let ports: BTreeSet<_> = trace.exchanges.iter().map(|exchange| exchange.peer_port.to_string()).collect();
    let names_connection = |text: &str| {
        let mut numbers = text.split(':').skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
        numbers.any(|number| number.len() > 3 && ports.contains(number))
    };
    let lines = ctx.lease.cluster.log_since(ctx.recorder.began).into_iter().map(|entry| LogLine {
        at_ms: ctx.recorder.ms(entry.at).round(),
        source: format!("node {}", entry.node),
        own: entry.text.contains(ctx.names.prefix) || names_connection(&entry.text),
        text: entry.text,
    });
    capped(lines.collect())
}

/// Keeps the cell's first lines, which hold the cause, and its last, which hold a crash; and the last of the others.
fn capped(lines: Vec<LogLine>) -> Vec<LogLine> {
    let (mut own, mut others): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.own);
    if own.len() > MOST_LOG_LINES {
        own.drain(MOST_LOG_LINES / 2..own.len() - MOST_LOG_LINES / 2);
    }
    own.extend(others.split_off(others.len().saturating_sub(MOST_LOG_LINES / 4)));
    own.sort_by(|one, other| one.at_ms.total_cmp(&other.at_ms));
    own
}

/// Gives a stack trace to the cell that its first line names, as its other lines name none.
fn claim_traces(lines: &mut [LogLine]) {
    let indented = |line: &LogLine| line.text.starts_with(char::is_whitespace);
    for index in 1..lines.len() {
        let (previous, line) = (&lines[index - 1], &lines[index]);
        // Python ends a trace with its exception, which is not indented.
        let ends_traceback = indented(previous)
            && lines[..index]
                .iter()
                .rfind(|line| !indented(line))
                .is_some_and(|line| line.text.starts_with("Traceback"));
        let continues = indented(line)
            || ends_traceback
            || ["Traceback", "Caused by"].iter().any(|word| line.text.starts_with(word));
        lines[index].own |= previous.own && continues;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str) -> LogLine {
        LogLine { text: text.to_owned(), own: text.contains("km1-"), ..LogLine::default() }
    }

    #[test]
    fn a_trace_belongs_to_the_cell_that_its_first_line_names() {
        let trace = ["Traceback (most recent call last):", "  File \"io.py\", line 3, in run", "KeyError: 7"];
        let texts =
            [&["Exception in thread io-km1-a:"][..], &trace, &["Exception in thread io-km2-a:"], &trace].concat();
        let mut lines: Vec<_> = texts.into_iter().map(line).collect();
        claim_traces(&mut lines);
        assert_eq!(lines.iter().map(|line| line.own).collect::<Vec<_>>(), [[true; 4], [false; 4]].concat());
    }

    #[test]
    fn a_long_log_keeps_its_first_and_its_last_words() {
        let kept = capped((0..1000).map(|number| line(&format!("km1-{number}"))).collect());
        assert_eq!((kept.len(), &*kept[0].text, &*kept[kept.len() - 1].text), (MOST_LOG_LINES, "km1-0", "km1-999"));
    }
}
