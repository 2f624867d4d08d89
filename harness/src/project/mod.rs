//! The Kafka clients that a project depends on, read from its lock files, in the working tree or at a git revision.

pub mod draft;
mod formats;
mod pom;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::formats::{Format, Package};
pub use self::tree::Tree;
use crate::machine::Machine;
use crate::spec::InputError;
use crate::supply::{ClientRequest, Source};

/// The files that can be read, for a message.
pub const FILES: &str = "Cargo.lock, pom.xml, gradle.lockfile, requirements.txt, poetry.lock, uv.lock, pdm.lock, \
                         go.mod, package-lock.json, yarn.lock, pnpm-lock.yaml and Gemfile.lock";

/// A client library as a project has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    pub library: &'static str,
    /// Where the library comes from, or why the file does not say.
    pub source: Result<Source, String>,
    /// What lies underneath it.
    pub with: BTreeMap<String, String>,
}

/// A matrix entry's `from:`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FromFile {
    pub file: PathBuf,
    /// The entry's own `with:`, which wins over the file's.
    pub with: BTreeMap<String, String>,
}

impl FromFile {
    /// `request` with the working tree's source and pins. Starts nothing, so a pom is left for `supply::install`.
    pub fn request(&self, request: &ClientRequest) -> Result<ClientRequest, InputError> {
        let text = Tree::Working.read(&self.file)?.ok_or_else(|| wrong(&self.file, "there is no such file"))?;
        let pins = match Format::of(&self.file)? {
            Format::Pom => {
                pom::Pom::parse(&self.file, &text)?;
                vec![Pin { library: "java", source: Ok(Source::Pom(self.file.clone())), with: BTreeMap::new() }]
            }
            format => pins(format, &format.packages(&Tree::Working, &self.file, &text)?),
        };
        self.choose(&pins, request)?.ok_or_else(|| {
            let others: Vec<_> = pins.iter().map(|pin| pin.library).collect();
            let others = if others.is_empty() { String::new() } else { format!(", only {}", others.join(" and ")) };
            wrong(&self.file, format!("it has no {}{others}", request.library))
        })
    }

    /// `request` with the source and pins that `tree` has; `None` where it lacks the file or the library.
    pub async fn request_in(
        &self,
        machine: &Machine,
        tree: &Tree,
        request: &ClientRequest,
    ) -> Result<Option<ClientRequest>> {
        Ok(self.choose(&clients(machine, tree, &self.file).await?, request)?)
    }

    fn choose(&self, pins: &[Pin], request: &ClientRequest) -> Result<Option<ClientRequest>, InputError> {
        let library = &request.library;
        let pins: Vec<_> = pins.iter().filter(|pin| pin.library == library).collect();
        let pin = match pins[..] {
            [] => return Ok(None),
            [pin] => pin,
            _ => {
                let all = pins.iter().map(|pin| pin.version()).collect::<Vec<_>>().join(" and ");
                return Err(wrong(&self.file, format!("it has {library} {all}: name them with `versions:`")));
            }
        };
        let source = pin.source.clone().map_err(|why| wrong(&self.file, format!("{library} {why}")))?;
        let with = pin.with.clone().into_iter().chain(self.with.clone()).collect();
        Ok(Some(ClientRequest { source, with, ..request.clone() }))
    }
}

impl Pin {
    /// For a person to read.
    pub fn version(&self) -> String {
        match &self.source {
            Ok(Source::Release(version)) => version.clone(),
            Ok(Source::Git { rev, .. }) => format!("at {rev}"),
            Ok(Source::Path(path)) => format!("in {}", path.display()),
            _ => "of no fixed version".to_owned(),
        }
    }
}

/// Every client in one file, transitive ones too; none if the tree has no such file. A pom is put to Maven.
pub async fn clients(machine: &Machine, tree: &Tree, file: &Path) -> Result<Vec<Pin>> {
    let format = Format::of(file)?;
    let Some(text) = tree.read(file)? else { return Ok(Vec::new()) };
    let packages = match format {
        Format::Pom => pom::packages(machine, tree, file).await?,
        _ => format.packages(tree, file, &text)?,
    };
    Ok(pins(format, &packages))
}

fn pins(format: Format, packages: &[Package]) -> Vec<Pin> {
    let mut pins = Vec::new();
    for package in packages {
        let Some(client) = format.clients().iter().find(|client| client.package == package.name) else { continue };
        let underneath = packages.iter().filter(|other| client.underneath.contains(&other.name.as_str()));
        let with = underneath.filter_map(|other| match &other.source {
            Ok(Source::Release(version)) => Some((other.name.clone(), version.clone())),
            _ => None,
        });
        let pin = Pin { library: client.library, source: package.source.clone(), with: with.collect() };
        if !pins.contains(&pin) {
            pins.push(pin);
        }
    }
    // A range in one line and a pin in another, as with a constraints file, make a pin.
    let pinned: Vec<_> = pins.iter().filter(|pin| pin.source.is_ok()).map(|pin| pin.library).collect();
    pins.retain(|pin| pin.source.is_ok() || format != Format::Requirements || !pinned.contains(&pin.library));
    pins
}

/// The lock files in a folder and a few levels below it, relative to it. A pom stands for its modules.
pub fn discover(root: &Path) -> std::io::Result<Vec<PathBuf>> {
    const DEEPEST: usize = 4;
    const NOT_THE_PROJECT: [&str; 8] =
        ["node_modules", "target", "vendor", "build", "dist", "venv", "site-packages", "testdata"];
    let (mut found, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        let entries = match std::fs::read_dir(root.join(&folder)) {
            Ok(entries) => entries,
            Err(_) if folder != Path::new("") => continue,
            Err(error) => return Err(error),
        };
        for entry in entries {
            let entry = entry?;
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), folder.join(entry.file_name()));
            if !entry.file_type()?.is_dir() {
                found.extend(Format::is_usual_name(&path).then_some(path));
            } else if !name.starts_with('.') && !NOT_THE_PROJECT.contains(&&*name) && folder.iter().count() < DEEPEST {
                folders.push(path);
            }
        }
    }
    found.retain(|file| !file.ends_with("pom.xml") || !pom::is_module(&root.join(file)));
    found.sort_by_key(|file| (file.iter().count(), file.clone()));
    Ok(found)
}

fn wrong(file: &Path, cause: impl std::fmt::Display) -> InputError {
    InputError::new(format!("{}: {cause}", file.display()))
}

fn wrong_at(file: &Path, line: usize, cause: impl std::fmt::Display) -> InputError {
    InputError::new(format!("{}:{line}: {cause}", file.display()))
}
