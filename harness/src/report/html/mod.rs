//! `index.html`: one file that needs no network.

use anyhow::Result;

use super::model::Report;
use super::{terminal, text};

pub fn render(report: &Report) -> Result<String> {
    let (title, body) = (text::html(&text::line(&report.run.name)), text::html(&terminal::render(report, false)));
    Ok(format!("<!doctype html>\n<meta charset=\"utf-8\">\n<title>{title}</title>\n<pre>{body}</pre>\n"))
}
