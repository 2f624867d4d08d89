//! A folder for each cell, with all that was recorded of it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::secrets;
use crate::base::file::replace;
use crate::base::text;
use crate::model::kafka::names::error_name;
use crate::model::kafka::trace::{Exchange, ExchangeOutcome, Trace};
use crate::model::report::{CellDetail, CellReport, LogLine, Report};

pub(super) const ROOT: &str = "evidence";
const DETAIL: &str = "detail.json";
/// Each is written every time, even if empty, so that none is left from an earlier run.
const FILES: [&str; 4] = [DETAIL, "wire.log", "broker.log", "client.log"];
/// How `detail.json` starts. It tells our folders from the user's.
const MARK: &str = "{\n  \"kmatrix_cell\":";

/// Stores a finished cell's evidence under `out`, and returns its folder, relative to `out`.
pub fn write_evidence(out: &Path, cell_id: &str, detail: &CellDetail) -> Result<String> {
    #[derive(serde::Serialize)]
    struct Marked<'a> {
        kmatrix_cell: &'a str,
        #[serde(flatten)]
        detail: &'a CellDetail,
    }
    let mut detail = detail.clone();
    secrets::hide(&mut detail);
    let json = serde_json::to_string_pretty(&Marked { kmatrix_cell: cell_id, detail: &detail })?;
    let contents = [json, wire_log(&detail.wire), log(&detail.broker_log), log(&detail.client_log)];
    store_files(out, cell_id, contents.map(String::into_bytes))
}

/// Brings the evidence of a cell from the report in `from` to `out`, and points the cell at the copy.
///
/// Returns false, and leaves the cell without evidence, if it names some that is not there.
pub fn copy_evidence(from: &Path, out: &Path, cell: &mut CellReport) -> Result<bool> {
    let Some(folder) = cell.evidence.take() else { return Ok(true) };
    // A stored report may be anybody's, and must not make us publish other files.
    let inside = Path::new(&folder).components().all(|part| matches!(part, Component::Normal(_)));
    let source = from.join(folder);
    let plain = |name: &&str| fs::symlink_metadata(source.join(name)).is_ok_and(|file| file.is_file());
    if !(inside && FILES.iter().all(plain) && is_ours(&source)) {
        return Ok(false);
    }
    let contents: Result<Vec<_>, _> = FILES.iter().map(|name| fs::read(source.join(name))).collect();
    let contents = contents.with_context(|| format!("cannot read {}", source.display()))?;
    cell.evidence = Some(store_files(out, &cell.id, contents)?);
    Ok(true)
}

fn store_files(out: &Path, cell_id: &str, contents: impl IntoIterator<Item = Vec<u8>>) -> Result<String> {
    let relative = format!("{ROOT}/{}", folder_name(cell_id));
    let folder = out.join(&relative);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for (name, content) in FILES.iter().zip(contents) {
        replace(&folder.join(name), &content)?;
    }
    Ok(relative)
}

fn folder_name(cell_id: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "-_.@+=,~".contains(c) { c } else { '_' };
    let name: String = cell_id.trim_start_matches('.').chars().map(safe).take(200).collect();
    if name == cell_id && !name.is_empty() {
        name
    } else {
        format!("{name}-{}", hex::encode(&Sha256::digest(cell_id)[..6]))
    }
}

/// Removes the evidence that earlier runs left in `out`, and nothing else.
pub fn remove_stale(out: &Path, report: &Report) -> Result<()> {
    let current: HashSet<_> = report.cells.iter().filter_map(|cell| Some(out.join(cell.evidence.as_ref()?))).collect();
    for entry in fs::read_dir(out.join(ROOT)).into_iter().flatten().flatten() {
        let folder = entry.path();
        if current.contains(&folder) || !entry.file_type().is_ok_and(|kind| kind.is_dir()) || !is_ours(&folder) {
            continue;
        }
        for file in FILES.iter().rev().map(|name| folder.join(name)).filter(|file| file.exists()) {
            fs::remove_file(&file).with_context(|| format!("cannot remove the stale {}", file.display()))?;
        }
        // This fails, as it should, where the user has put something there.
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}

fn is_ours(folder: &Path) -> bool {
    let mut start = [0; MARK.len()];
    File::open(folder.join(DETAIL)).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == MARK.as_bytes()
}

fn log(lines: &[LogLine]) -> String {
    let entry = |line: &LogLine| {
        let tie = if line.own { "" } else { " (same place and time)" };
        let said = text::block(&line.text).replace('\n', "\n    ");
        format!("{:9.3}s {}{tie}: {said}\n", line.at_ms / 1000.0, text::line(&line.source))
    };
    lines.iter().map(entry).collect()
}

fn wire_log(trace: &Trace) -> String {
    let mut log: String = trace.exchanges.iter().map(|exchange| text::line(&describe(exchange)) + "\n").collect();
    if trace.omitted > 0 {
        log += &format!("{} more were not kept; the totals in {DETAIL} count them all\n", trace.omitted);
    }
    log
}

fn describe(exchange: &Exchange) -> String {
    let Exchange { client_id, node, connection, api, version, request_bytes, .. } = exchange;
    let mut outcome = vec![match exchange.outcome {
        ExchangeOutcome::Answered => format!("answered with {} B", exchange.response_bytes),
        ExchangeOutcome::Unanswered => "no answer".into(),
        ExchangeOutcome::NoReplyExpected => "no reply expected".into(),
        ExchangeOutcome::ClosedByBroker => "the broker closed the connection".into(),
        ExchangeOutcome::ClosedByClient => "the client closed the connection".into(),
    }];
    outcome.extend(exchange.latency_ms.map(|ms| format!("after {ms:.1} ms")));
    outcome.extend(exchange.errors.iter().map(|&code| error_name(code)));
    outcome.extend(exchange.facts.error_message.clone());
    outcome.extend(exchange.injected.then(|| "injected by the scenario".into()));
    let (at, outcome) = (exchange.at_ms / 1000.0, outcome.join(", "));
    format!("{at:9.3}s {client_id} -> node {node} #{connection}  {api} v{version}, {request_bytes} B: {outcome}")
}

#[cfg(test)]
mod tests {
    use super::super::fixture::{HOSTILE, mixed};
    use super::*;

    fn logging(text: &str) -> CellDetail {
        let line = LogLine { at_ms: 1500.0, source: "node 1".into(), text: text.into(), own: true };
        CellDetail { broker_log: vec![line], ..CellDetail::default() }
    }

    #[test]
    fn a_second_run_replaces_the_first_and_spares_the_users_files() {
        let out = tempfile::tempdir().unwrap();
        let out = out.path();
        for id in ["again", "gone", "annotated"] {
            write_evidence(out, id, &logging("first run")).unwrap();
        }
        fs::write(out.join("evidence/annotated/notes.txt"), "mine").unwrap();
        fs::create_dir(out.join("evidence/mine")).unwrap();
        fs::write(out.join("evidence/mine/detail.json"), "{ \"mine\": \"and long enough\" }").unwrap();

        let mut report = mixed();
        report.cells[0].evidence = Some(write_evidence(out, "again", &CellDetail::default()).unwrap());
        remove_stale(out, &report).unwrap();

        assert_eq!(fs::read_to_string(out.join("evidence/again/broker.log")).unwrap(), "");
        assert!(!out.join("evidence/gone").exists() && !out.join("evidence/annotated/broker.log").exists());
        assert!(out.join("evidence/annotated/notes.txt").exists() && out.join("evidence/mine/detail.json").exists());
    }

    #[test]
    fn logs_are_readable_and_stay_in_their_folder() {
        let out = tempfile::tempdir().unwrap();
        let folder = write_evidence(out.path(), "../../x", &logging(HOSTILE)).unwrap();
        assert_eq!(Path::new(&folder).parent(), Some(Path::new(ROOT)));
        let log = fs::read_to_string(out.path().join(folder).join("broker.log")).unwrap();
        assert!(log.starts_with("    1.500s node 1: </script>") && !log.contains('\x1b'), "{log}");
    }

    #[test]
    fn only_evidence_inside_the_reports_folder_is_copied() {
        let (from, out) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let folder = write_evidence(from.path(), "a", &logging("kept")).unwrap();
        let mut cell = CellReport { id: "b".into(), evidence: Some(folder.clone()), ..CellReport::default() };
        assert!(copy_evidence(from.path(), out.path(), &mut cell).unwrap());
        assert!(fs::read_to_string(out.path().join("evidence/b/broker.log")).unwrap().contains("kept"));

        cell.evidence = Some(format!("../{folder}"));
        assert!(!copy_evidence(&from.path().join(ROOT), out.path(), &mut cell).unwrap());
        assert_eq!(cell.evidence, None);
    }
}
