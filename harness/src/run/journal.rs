//! The finished cells of a run, a line each, so that `--resume` can go on even after SIGKILL.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::InputError;
use crate::base::file::replace;
use crate::model::report::{CellReport, Verdict};

pub struct ResumeJournal {
    file: File,
    path: PathBuf,
}

fn path(out: &Path) -> PathBuf {
    out.join(".kmatrix-journal")
}

impl ResumeJournal {
    /// The cells with an answer that a run of this same plan left in `out`.
    pub fn finished(out: &Path, plan: &str) -> Result<Vec<CellReport>> {
        let Ok(bytes) = fs::read(path(out)) else { return Ok(Vec::new()) };
        let mut lines = bytes.split(|byte| *byte == b'\n');
        if lines.next().is_some_and(|first| !first.is_empty() && first != plan.as_bytes()) {
            let message =
                format!("{} holds a run of another matrix or selection, so it cannot be resumed", out.display());
            return Err(InputError::new(message).into());
        }
        // The last line may be cut short.
        let cells = lines.filter_map(|line| serde_json::from_slice::<CellReport>(line).ok());
        Ok(cells.filter(|cell| cell.verdict != Verdict::Error).collect())
    }

    pub fn begin(out: &Path, plan: &str, finished: &[CellReport]) -> Result<Self> {
        let path = path(out);
        let begin = || {
            let mut lines = format!("{plan}\n");
            for cell in finished {
                lines += &(serde_json::to_string(cell)? + "\n");
            }
            fs::create_dir_all(out)?;
            // In one step, or a run that is killed while it resumes would lose what was finished.
            replace(&path, lines.as_bytes())?;
            anyhow::Ok(File::options().append(true).open(&path)?)
        };
        Ok(Self { file: begin().with_context(|| format!("cannot write to {}", out.display()))?, path })
    }

    pub fn add(&self, cell: &CellReport) -> Result<()> {
        let line = serde_json::to_string(cell)? + "\n";
        Ok((&self.file).write_all(line.as_bytes())?)
    }

    /// Once every cell has its answer there is nothing to resume.
    pub fn discard(&self) -> Result<()> {
        Ok(fs::remove_file(&self.path)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_answers_of_the_same_plan_are_resumed() {
        let out = tempfile::tempdir().unwrap();
        let cell = |id: &str, verdict| CellReport { id: id.into(), verdict, ..CellReport::default() };
        let journal = ResumeJournal::begin(out.path(), "plan", &[cell("a", Verdict::Pass)]).unwrap();
        journal.add(&cell("b", Verdict::Error)).unwrap();
        journal.add(&cell("c", Verdict::Fail)).unwrap();
        write!(&journal.file, "{{\"id\":\"d\",\"bro").unwrap();
        let ids: Vec<_> =
            ResumeJournal::finished(out.path(), "plan").unwrap().into_iter().map(|cell| cell.id).collect();
        assert_eq!(ids, ["a", "c"]);
        assert!(ResumeJournal::finished(out.path(), "other").unwrap_err().is::<InputError>());
    }
}
