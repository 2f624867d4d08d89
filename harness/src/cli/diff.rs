//! `kmatrix diff`.

use std::iter::repeat_n;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::report::{conclude, publish, refuse_to_overwrite, report_file};
use crate::base::InputError;
use crate::base::text::line;
use crate::judge::compare::compare;
use crate::model::report::comparison::Axis;
use crate::model::report::{Exit, Report};

#[derive(clap::Args)]
pub struct DiffArgs {
    /// The report.json from before the change
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    /// The report.json from after it
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// What differs between the two runs
    #[arg(long, value_enum, default_value_t)]
    vary: Axis,
    /// Also write the comparison as a report, in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: DiffArgs) -> Result<Exit> {
    let files = [report_file(&args.old), report_file(&args.new)];
    let read = |file: &Path| {
        let mut run = read_run(file)?;
        if args.out.is_none() {
            run.cells.iter_mut().for_each(|cell| crate::report::drop_logs(&mut cell.detail));
        }
        Ok::<_, InputError>(run)
    };
    let (old, new) = (read(&files[0])?, read(&files[1])?);
    let sources: Vec<_> = repeat_n(&*files[0], old.cells.len()).chain(repeat_n(&*files[1], new.cells.len())).collect();
    let mut compared = compare(old, new, args.vary);
    if let Some(out) = &args.out {
        refuse_to_overwrite(&files, out)?;
        publish(&mut compared, &sources, out)?;
    }
    conclude(&compared)
}

fn read_run(file: &Path) -> Result<Report, InputError> {
    let run = crate::report::read(file)?;
    let cause = if run.comparison.is_some() {
        "is a comparison already: give the report of a run"
    } else if run.run.shard.as_ref().is_some_and(|shard| shard.count > 1) {
        "is one shard of a run: merge the shards with `kmatrix report` first"
    } else if run.cells.is_empty() {
        "has no cells"
    } else {
        return Ok(run);
    };
    Err(InputError::new(line(&format!("{} {cause}", file.display()))))
}
