//! Plain listings on standard output.

use std::io::{ErrorKind, Write};

use anyhow::Result;
use console::{Alignment, measure_text_width, pad_str};

use crate::model::report::Exit;

/// The rows, with their columns lined up.
pub fn columns(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &rows {
        widths.iter_mut().zip(row).for_each(|(width, text)| *width = measure_text_width(text).max(*width));
    }
    let line = |row: &Vec<String>| {
        let padded: Vec<_> =
            row.iter().zip(&widths).map(|(text, &width)| pad_str(text, width, Alignment::Left, None)).collect();
        padded.join("  ").trim_end().replace(char::is_control, " ") + "\n"
    };
    rows.iter().map(line).collect()
}

/// A line on standard error. Unlike `eprintln!`, it survives a closed terminal and a full disk.
pub fn note(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// A reader that stops early, as `head` does, is no failure.
pub fn print(text: &str) -> Result<Exit> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(Exit::Success),
    }
}
