//! The matrix as the merge base has it, with the base's own lock files, scenarios and templates.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::base::yaml::{self, Node, Value};
use crate::plan::{Client, Matrix};
use crate::project::base::Base;

/// `None` where the base has no matrix.
pub fn earlier(base: &Base, today: &Matrix) -> Result<Option<Matrix>> {
    let file = base.today(&today.file);
    let is_there = base.holds(&file) && base.mirrored(&file).exists();
    let Some(file) = (if is_there { Some(file) } else { former_name(base, today, &file) }) else { return Ok(None) };
    let mut root = yaml::read(&base.mirrored(&file))?;
    // The base's acceptances are of no use, and need not be valid.
    root.remove("accept");
    relocate(base, file.parent().unwrap_or(&file), &mut root, false)?;
    Ok(Some(Matrix::from_node(&base.mirrored(&file), &root)?))
}

/// Every client of a matrix: its entries, and the libraries that only play a role.
pub fn players(matrix: &Matrix) -> impl Iterator<Item = &Arc<Client>> {
    matrix.clients.iter().map(|entry| &entry.client).chain(named_peers(matrix))
}

pub fn named_peers(matrix: &Matrix) -> impl Iterator<Item = &Arc<Client>> {
    matrix.roles.values().chain(matrix.scenario_uses().flat_map(|used| used.roles.values())).flatten()
}

/// The deleted matrix that is most like today's.
fn former_name(base: &Base, today: &Matrix, file: &Path) -> Option<PathBuf> {
    let is_yaml = |path: &&PathBuf| path.extension().is_some_and(|kind| kind == "yaml" || kind == "yml");
    let likeness = |deleted: &PathBuf| {
        let root = yaml::read(&base.mirrored(deleted)).ok()?;
        root.get("brokers").and(root.get("clients")).filter(|_| root.get("symptom").is_none())?;
        let text = &root.place.source.text;
        let shared =
            players(today).filter(|client| text.contains(&client.name) || text.contains(&client.request.library));
        Some((shared.count(), deleted.file_name() == file.file_name(), deleted.clone()))
    };
    let deleted = base.changed.iter().filter(is_yaml).filter(|path| !path.exists());
    deleted.filter_map(likeness).max().filter(|(shared, ..)| *shared > 0).map(|(.., path)| path)
}

/// Makes the paths in a matrix that lay in `dir` work in the checkout.
fn relocate(base: &Base, dir: &Path, node: &mut Node, is_path: bool) -> std::io::Result<()> {
    const PATHS: [&str; 7] = ["from", "path", "scenarios", "use", "config", "plugins", "fluentd"];
    match &mut node.value {
        Value::Scalar { text, .. } if is_path => {
            base.share(&dir.join(&**text))?;
            let path = base.today(Path::new(&**text));
            if text.starts_with('/') && base.holds(&path) {
                *text = base.mirrored(&path).to_string_lossy().into();
            }
        }
        Value::Scalar { .. } => {}
        Value::List(items) => items.iter_mut().try_for_each(|item| relocate(base, dir, item, is_path))?,
        Value::Map(entries) => {
            for (key, value) in entries {
                if key.is_word("git") && value.text().is_some_and(|url| url.starts_with('.')) {
                    // A checkout has no history to fetch from.
                    let url = base.today(&dir.join(value.text().unwrap_or_default()));
                    value.value = Value::Scalar { text: url.to_string_lossy().into(), plain: false };
                } else {
                    relocate(base, dir, value, is_path || PATHS.iter().any(|name| key.is_word(name)))?;
                }
            }
        }
    }
    Ok(())
}
