//! Writes files so that a reader never sees half of one.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

pub const DRAFT: &str = ".kmatrix-draft-";

/// Writes a file whole or not at all.
pub(crate) fn replace(file: &Path, content: &[u8]) -> Result<()> {
    let attempt = || -> std::io::Result<()> {
        let folder = file.parent().unwrap_or(Path::new("."));
        // A temporary file would be private; a report is as readable as any other new file.
        let mut draft =
            tempfile::Builder::new().prefix(DRAFT).permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        draft.as_file_mut().write_all(content)?;
        draft.persist(file)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", file.display()))
}
