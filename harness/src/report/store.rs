//! `report.json` on disk.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::evidence;
use crate::base::file::{DRAFT, replace};
use crate::base::{InputError, text};
use crate::model::report::comparison::Comparison;
use crate::model::report::{FORMAT, Report};

const LIMIT_BYTES: u64 = 1 << 30;

/// Writes `report.json` alone, whole or not at all. It is safe to call while cells are running.
pub fn write_json(out: &Path, report: &Report) -> Result<()> {
    fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    let mut json = serde_json::to_vec(report)?;
    json.push(b'\n');
    replace(&out.join("report.json"), &json)
}

/// Removes what a run was writing in `out` when it was killed.
pub(super) fn remove_drafts(out: &Path) {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let cells = entries(&out.join(evidence::ROOT)).map(|cell| cell.path());
    for entry in cells.chain([out.to_owned()]).flat_map(|folder| entries(&folder)) {
        if entry.file_name().to_string_lossy().starts_with(DRAFT) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Reads a stored `report.json`.
pub fn read(file: &Path) -> Result<Report, InputError> {
    let refuse =
        |cause: String| InputError::new(text::line(&format!("{}: {}", file.display(), text::clip(&cause, 400))));
    let json = load(file).map_err(|error| refuse(format!("cannot read it: {error}")))?;
    parse(json.trim_start_matches('\u{feff}')).map_err(refuse)
}

fn load(file: &Path) -> std::io::Result<String> {
    let file = File::open(file)?;
    if file.metadata()?.len() > LIMIT_BYTES {
        return Err(std::io::Error::other("it is larger than 1 GiB"));
    }
    std::io::read_to_string(file.take(LIMIT_BYTES))
}

fn parse(json: &str) -> Result<Report, String> {
    #[derive(Deserialize)]
    #[serde(expecting = "a report")]
    struct Header {
        format: u32,
    }
    let unreadable = |error: serde_json::Error| format!("this is not a kmatrix report.json: {error}");
    // The format comes first, as a later one may not parse at all.
    let Header { format } = serde_json::from_str(json).map_err(unreadable)?;
    if format > FORMAT {
        return Err(format!("it has format {format}, and this kmatrix reads up to format {FORMAT}: upgrade kmatrix"));
    }
    let report: Report = serde_json::from_str(json).map_err(unreadable)?;
    let mut ids = HashSet::new();
    if let Some(cell) = report.cells.iter().find(|cell| !ids.insert(cell.id.as_str())) {
        return Err(format!("two cells have the id `{}`", cell.id));
    }
    if let Some(id) = report.comparison.iter().flat_map(Comparison::cell_ids).find(|id| !ids.contains(id)) {
        return Err(format!("its comparison names the cell `{id}`, which it does not hold"));
    }
    Ok(report)
}

#[cfg(test)]
mod tests {
    use super::super::fixture::mixed;
    use super::*;
    use crate::model::kafka::trace::ApiUse;
    use crate::model::report::ClusterReport;

    #[test]
    fn a_report_reads_back_as_it_was_written() {
        let mut report = mixed();
        // Maps with numbers for keys, inside flattened structs, are where serde needs help.
        report.cells[0].detail.wire.apis = vec![ApiUse { errors: [(-1, 2), (35, 1)].into(), ..ApiUse::default() }];
        report.clusters = vec![ClusterReport { api_versions: [(1, (0, 11))].into(), ..ClusterReport::default() }];
        report.run.seed = u64::MAX;
        let out = tempfile::tempdir().unwrap();
        write_json(out.path(), &report).unwrap();
        let file = out.path().join("report.json");
        assert_eq!(read(&file).unwrap(), report);

        let saved_on_windows = serde_json::to_string_pretty(&report).unwrap().replace('\n', "\r\n");
        fs::write(&file, format!("\u{feff}{saved_on_windows}")).unwrap();
        assert_eq!(read(&file).unwrap(), report);
    }

    #[test]
    fn a_report_removes_the_drafts_of_a_killed_run_and_nothing_else() {
        let out = tempfile::tempdir().unwrap();
        fs::create_dir_all(out.path().join("evidence/cell")).unwrap();
        let files = [".kmatrix-draft-a", "evidence/cell/.kmatrix-draft-b", "evidence/cell/.notes"];
        files.iter().for_each(|file| fs::write(out.path().join(file), "{").unwrap());
        super::super::write(out.path(), &mixed()).unwrap();
        assert_eq!(files.map(|file| out.path().join(file).exists()), [false, false, true]);
    }

    #[test]
    fn says_what_is_wrong_with_other_files() {
        let twice = crate::model::report::fixture::report([mixed().cells[0].clone(), mixed().cells[0].clone()]);
        for (json, cause) in [
            (r#"{"format": 2, "cells": "new"}"#, "upgrade kmatrix"),
            (r#"{"name": "a package"}"#, "missing field `format`"),
            ("{\"format\": 1,\n\"cells\": [", "line 2"),
            ("<html>", "not a kmatrix report.json"),
            (&serde_json::to_string(&twice).unwrap(), "two cells have the id"),
        ] {
            let error = parse(json).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
        assert!(read(Path::new("absent.json")).unwrap_err().message.starts_with("absent.json: cannot read it"));
    }
}
