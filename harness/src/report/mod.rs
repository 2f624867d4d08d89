//! `report.json`, and the formats that are rendered from it.

pub mod model;

use std::path::Path;

use anyhow::Result;

use model::{CellDetail, Report};

/// Stores a finished cell's evidence under `out`, and returns its folder, relative to `out`.
pub fn write_evidence(_out: &Path, _cell_id: &str, _detail: &CellDetail) -> Result<String> {
    todo!()
}

/// Cuts a cell's detail down to what `report.json` keeps of it; its evidence folder has the rest.
pub fn abridge(_detail: CellDetail, _verdict: model::Verdict) -> CellDetail {
    todo!()
}

/// Writes `report.json`, `index.html`, `junit.xml` and `summary.md`, each whole or not at all.
pub fn write(_out: &Path, _report: &Report) -> Result<()> {
    todo!()
}

/// The closing text of a run: the grid of pairings, and a sentence for each cell that did not pass.
pub fn terminal(_report: &Report) -> String {
    todo!()
}
