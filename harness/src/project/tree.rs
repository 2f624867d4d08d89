//! A project's files, as they are now or as they were at a commit.

use std::io::{ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use super::{wrong, wrong_at};
use crate::spec::InputError;

const LARGEST_FILE: u64 = 64 << 20;

#[derive(Clone, Debug)]
pub enum Tree {
    Working,
    Commit { root: PathBuf, commit: String },
}

impl Tree {
    /// The repository that holds `file`, at a git revision.
    pub fn at(rev: &str, file: &Path) -> Result<Self, InputError> {
        let path = real_path(file);
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("/"));
        let line = |folder: &Path, args: &[&str]| {
            git(folder, args, "").map(|output| String::from_utf8_lossy(&output).trim_end().to_owned())
        };
        let root = line(folder, &["rev-parse", "--show-toplevel"]).map_err(|cause| wrong(file, cause))?;
        let commit = line(folder, &["rev-parse", "--verify", "--end-of-options", &format!("{rev}^{{commit}}")]);
        let commit = commit.map_err(|_| {
            InputError::new(format!("{root} has no revision `{rev}`; a shallow clone has to fetch it first"))
        })?;
        Ok(Self::Commit { root: root.into(), commit })
    }

    /// The text of a file that is named as in the working tree, with plain newlines and no byte order mark.
    pub(super) fn read(&self, file: &Path) -> Result<Option<String>, InputError> {
        let Some(bytes) = self.bytes(file)? else { return Ok(None) };
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(wrong(file, format!("it is larger than {} MiB", LARGEST_FILE >> 20)));
        }
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| wrong(file, "it is not text in UTF-8: save it as that"))?;
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<< ")) {
            return Err(wrong_at(file, index + 1, "a merge conflict is not resolved"));
        }
        Ok(Some(text.trim_start_matches('\u{feff}').to_owned()))
    }

    fn bytes(&self, file: &Path) -> Result<Option<Vec<u8>>, InputError> {
        let Self::Commit { root, commit } = self else {
            let mut bytes = Vec::new();
            return match std::fs::File::open(file).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
            {
                Ok(_) => Ok(Some(bytes)),
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
                Err(error) => Err(wrong(file, error)),
            };
        };
        let object = format!("{commit}:{}\n", inside(root, file)?.display());
        let answer = git(root, &["cat-file", "--batch=%(objecttype)", "--follow-symlinks"], &object);
        let answer = answer.map_err(|cause| wrong(file, cause))?;
        Ok(answer.strip_prefix(b"blob\n").map(|content| content.strip_suffix(b"\n").unwrap_or(content).to_vec()))
    }

    /// Writes the files that `wanted` picks into `folder`, and returns where `file` is then.
    pub(super) fn export(&self, file: &Path, folder: &Path, wanted: fn(&str) -> bool) -> anyhow::Result<PathBuf> {
        let Self::Commit { root, commit } = self else { return Ok(real_path(file)) };
        let names = git(root, &["ls-tree", "-r", "-z", "--name-only", commit], "").map_err(anyhow::Error::msg)?;
        let plain = |name: &str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        for name in String::from_utf8_lossy(&names).split('\0').filter(|name| wanted(name) && plain(name)) {
            if let (Some(bytes), Some(parent)) = (self.bytes(&root.join(name))?, folder.join(name).parent()) {
                std::fs::create_dir_all(parent)?;
                std::fs::write(folder.join(name), bytes)?;
            }
        }
        Ok(folder.join(inside(root, file)?))
    }
}

fn inside(root: &Path, file: &Path) -> Result<PathBuf, InputError> {
    let path = real_path(file);
    Ok(path.strip_prefix(root).map_err(|_| wrong(file, format!("it is outside {}", root.display())))?.to_owned())
}

/// Absolute, with the links in its folders resolved as far as those exist.
fn real_path(file: &Path) -> PathBuf {
    let path = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let real = |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().skip(1).find_map(real).unwrap_or_else(|| path.clone())
}

fn git(folder: &Path, args: &[&str], input: &str) -> Result<Vec<u8>, String> {
    let run = || {
        let mut command = Command::new("git");
        command.current_dir(folder).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input.as_bytes()))?;
        child.wait_with_output()
    };
    match run() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ").to_owned()),
        Err(error) => Err(format!("cannot run git: {error}")),
    }
}
