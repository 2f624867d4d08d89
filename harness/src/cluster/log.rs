//! A JVM's output as entries, of which the newest are kept.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Instant;

use regex::Regex;

use crate::base::locked;

const MAX_BYTES: usize = 4 << 20;
const MAX_ENTRY_BYTES: usize = 16 << 10;

/// How an entry starts: with a level, or with the words of a JVM that cannot go on.
const FAILURES: &[&str] = &["ERROR ", "FATAL ", "Error", "Exception in thread ", "Terminating due to "];
const OTHERS: &[&str] = &["TRACE ", "DEBUG ", "INFO ", "WARN "];

static VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^INFO \S+ - Kafka version ?: (\S+)").expect("a valid pattern"));

#[derive(Clone, Default)]
pub struct NodeLog(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    entries: VecDeque<(Instant, String)>,
    bytes: usize,
    unfinished_line: Vec<u8>,
    version: Option<(Instant, String)>,
}

impl NodeLog {
    fn kept(&self) -> MutexGuard<'_, Kept> {
        locked(&self.0)
    }

    pub fn write(&self, output: &[u8]) {
        let mut kept = self.kept();
        for piece in output.split_inclusive(|&byte| byte == b'\n') {
            let room = MAX_ENTRY_BYTES - kept.unfinished_line.len();
            kept.unfinished_line.extend(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut kept.unfinished_line);
                kept.add(String::from_utf8_lossy(&line).trim_end());
            }
        }
    }

    pub fn since(&self, since: Instant) -> Vec<(Instant, String)> {
        let kept = self.kept();
        kept.entries.range(kept.entries.partition_point(|(at, _)| *at < since)..).cloned().collect()
    }

    /// The release that a broker started since then says it is.
    pub fn version(&self, since: Instant) -> Option<String> {
        self.kept().version.clone().filter(|(at, _)| *at >= since).map(|(_, version)| version)
    }

    /// The last failure since then on one line: its message, its exception and that one's root cause.
    pub fn cause(&self, since: Instant) -> Option<String> {
        let entries = self.since(since);
        let mut failures = entries.iter().rev().map(|(_, text)| text).filter(|text| starts_with_any(text, FAILURES));
        let failure = failures.clone().find(|text| text.contains("\n\tat ")).or_else(|| failures.next())?;
        let mut lines = failure.lines().filter(|line| !line.starts_with('\t'));
        let (message, exception) = (lines.next(), lines.next());
        let root = lines.rfind(|line| line.starts_with("Caused by: "));
        Some([message, exception, root].into_iter().flatten().collect::<Vec<_>>().join(" | "))
    }
}

impl Kept {
    fn add(&mut self, line: &str) {
        let starts_entry = starts_with_any(line, OTHERS) || starts_with_any(line, FAILURES);
        match self.entries.back_mut() {
            _ if line.is_empty() => {}
            Some((_, entry)) if !starts_entry => {
                // The root cause comes last, so frames give way to it.
                let room = if line.starts_with('\t') { MAX_ENTRY_BYTES / 2 } else { MAX_ENTRY_BYTES };
                if entry.len() + line.len() < room {
                    entry.extend(["\n", line]);
                    self.bytes += 1 + line.len();
                }
            }
            _ => {
                if let Some(found) = line.contains("Kafka version").then(|| VERSION.captures(line)).flatten() {
                    self.version = Some((Instant::now(), found[1].to_owned()));
                }
                self.entries.push_back((Instant::now(), line.to_owned()));
                self.bytes += line.len();
            }
        }
        while self.bytes > MAX_BYTES
            && let Some((_, oldest)) = self.entries.pop_front()
        {
            self.bytes -= oldest.len();
        }
    }
}

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_trace_stays_with_its_entry_and_gives_the_cause() {
        let (log, began) = (NodeLog::default(), Instant::now());
        let output = "INFO AppInfoParser - Kafka version : 0.10.2.2\nERROR Kafka - Exiting\r\nKafkaException: no socket\n\
                      \tat a.b\nCaused by: BindException: in use\n\tat c.d\nINFO Kafka - shut down\nERROR Kafka - bye\n";
        output.as_bytes().chunks(7).for_each(|chunk| log.write(chunk));
        assert_eq!(log.since(began).len(), 4);
        assert_eq!(log.version(began).unwrap(), "0.10.2.2");
        let cause = "ERROR Kafka - Exiting | KafkaException: no socket | Caused by: BindException: in use";
        assert_eq!(log.cause(began).unwrap(), cause);
    }

    #[test]
    fn a_flood_keeps_the_newest_within_the_cap() {
        let (log, began) = (NodeLog::default(), Instant::now());
        for number in 0..400 {
            log.write(format!("INFO {number} {}\n\tat a.b\n", "x".repeat(2 * MAX_ENTRY_BYTES)).as_bytes());
        }
        let entries = log.since(began);
        assert!(entries.iter().map(|(_, text)| text.len()).sum::<usize>() <= MAX_BYTES);
        assert!(entries.last().unwrap().1.starts_with("INFO 399 "));
    }
}
