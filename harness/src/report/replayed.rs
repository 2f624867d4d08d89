//! What every format says of an incident: for each part, a table with a column for each run.

use serde::Serialize;

use crate::model::report::measure::Measure;
use crate::model::report::replay::{Part, Replay, Run};
use crate::model::report::{CellReport, Report, Verdict};

#[derive(Serialize)]
pub struct RunTable<'a> {
    pub part: &'a Part,
    /// Such as how time was scaled.
    pub notes: Vec<String>,
    pub columns: Vec<Column<'a>>,
    /// A label, and a value for each column.
    pub rows: Vec<(&'static str, Vec<String>)>,
}

#[derive(Serialize)]
pub struct Column<'a> {
    pub run: &'a Run,
    #[serde(skip)]
    pub cell: &'a CellReport,
    /// Such as `reproduced` or `not cured`.
    pub outcome: &'static str,
}

pub fn tables<'a>(replay: &'a Replay, report: &'a Report) -> Vec<RunTable<'a>> {
    let table = |part: &'a Part| {
        let columns: Vec<_> = (part.runs.iter())
            .filter_map(|run| {
                let cell = report.cells.iter().find(|cell| cell.id == run.cell)?;
                Some(Column { run, cell, outcome: run.outcome(cell.verdict) })
            })
            .collect();
        let row = |value: &dyn Fn(&CellReport) -> String| columns.iter().map(|column| value(column.cell)).collect();
        let mut rows = vec![
            ("broker", row(&CellReport::broker_label)),
            ("client", row(&CellReport::client_label)),
            ("verdict", row(&|cell| cell.verdict.to_string())),
        ];
        for measure in Measure::all() {
            let of = |cell: &CellReport| measure.of(&cell.detail);
            if columns.iter().any(|column| column.cell.detail.figures.contains_key(measure.figure())) {
                rows.push((measure.label(), row(&|cell| of(cell).map_or("-".to_owned(), |value| measure.show(value)))));
            }
        }
        let scaled = part.runs.first().filter(|run| run.time_scale > 1).map(|run| {
            format!(
                "Time is scaled down {} times: {}. The figures are as measured; --real-time runs it as given.",
                run.time_scale,
                run.scaled.join(", ")
            )
        });
        RunTable { part, notes: Vec::from_iter(scaled), columns, rows }
    };
    replay.parts.iter().map(table).collect()
}

impl RunTable<'_> {
    /// With a heading, and the outcome as its first row.
    pub fn grid(&self) -> Vec<Vec<String>> {
        let line = |label: &str, values: Vec<String>| std::iter::once(label.to_owned()).chain(values).collect();
        let each = |value: fn(&Column<'_>) -> String| self.columns.iter().map(value).collect();
        let head = [line("", each(|it| it.run.name.clone())), line("outcome", each(|it| it.outcome.to_owned()))];
        head.into_iter().chain(self.rows.iter().map(|(label, values)| line(label, values.clone()))).collect()
    }
}

impl Column<'_> {
    /// What was changed, what happened, and each condition with what was seen.
    pub fn account(&self) -> Vec<String> {
        let Self { run, cell, .. } = self;
        let about = Some(run.about.clone()).filter(|about| !about.is_empty());
        let changes = (!run.changes.is_empty()).then(|| format!("Changes {}.", run.changes.join("; ")));
        let summary = (cell.verdict != Verdict::Pass).then(|| cell.summary.clone());
        let conditions = run.conditions.iter().map(ToString::to_string);
        [about, changes, summary].into_iter().flatten().chain(conditions).collect()
    }
}
