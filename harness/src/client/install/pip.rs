//! Python libraries, each installed by pip into a folder of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use include_dir::{Dir, include_dir};

use super::{Ecosystem, Installed, Origin};
use crate::base::fingerprint;
use crate::machine::Machine;
use crate::machine::toolchain::{Launch, Tool, Toolchain};
use crate::model::client::ClientRequest;
use crate::model::client::libraries::{self, Library};

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/harness/drivers/python");

/// 3.11 is the one Python that runs both the oldest and the newest release of each library. The full image, as a
/// project given by path and the gssapi package need a compiler.
pub const PYTHON: Tool = Tool { program: "python3", stock_image: "python:3.11-bookworm", install: "Python 3 with pip" };

const PACKAGES: &str = "packages";
/// What tools leave in a project, which is no part of its source.
const LEFTOVERS: &[&str] = &["build", "dist", "venv", "__pycache__"];

pub struct Pip;

#[async_trait::async_trait]
impl Ecosystem for Pip {
    async fn releases(&self, machine: &Machine, request: &ClientRequest) -> Result<Vec<String>> {
        let python = Python::find(machine, request).await?;
        let library = libraries::get(&request.library)?;
        let listing = python.pip().args(["index", "versions"]).args(wheels_only(library));
        let listing = listing
            .arg(library.package)
            .output(machine)
            .await
            .map_err(|error| explained(error, library, &python.name()))?;
        let versions = listing.lines().find_map(|line| line.strip_prefix("Available versions:"));
        let versions = versions.with_context(|| format!("pip lists no release of {}", request.library))?;
        Ok(versions.split(',').map(|version| version.trim().to_owned()).collect())
    }

    async fn install(&self, machine: &Machine, request: &ClientRequest, origin: Origin<'_>) -> Result<Installed> {
        let python = Python::find(machine, request).await?;
        let packages = python.install(machine, request, origin).await?;
        let driver = driver(machine).await?;
        // Without site packages, the driver can load only what the report lists.
        let launch = python.toolchain.command().arg("-S").arg(driver.join("main.py")).arg(&request.library);
        Ok(Installed {
            launch: launch.env("PYTHONPATH", std::env::join_paths([&driver, &packages])?),
            version: if let Origin::Release(version) = origin { Some(version.to_owned()) } else { None },
            packages: installed(&packages)?,
        })
    }
}

struct Python {
    toolchain: Toolchain,
    /// What decides which wheels fit.
    identity: String,
}

impl Python {
    async fn find(machine: &Machine, request: &ClientRequest) -> Result<Self> {
        let mut toolchain = Toolchain::find(machine, &PYTHON, &request.runtime).await?;
        if let Some(image) = &toolchain.image {
            return Ok(Self { identity: format!("{image} {}", toolchain.program), toolchain });
        }
        // `python3` is often a version manager's shim, which is slow and picks a Python by the current folder.
        let ask = "import os, sys; print(sys.executable); print(sys.version, sys.abiflags, os.uname().machine)";
        let answer = toolchain.command().args(["-c", ask]).output(machine).await?;
        let (program, identity) = answer.split_once('\n').context("the interpreter does not answer as Python 3")?;
        toolchain.program = program.to_owned();
        Ok(Self { toolchain, identity: identity.to_owned() })
    }

    /// Such as `Python 3.13.1`, or `the Python of python:3.11-bookworm`.
    fn name(&self) -> String {
        match &self.toolchain.image {
            Some(image) => format!("the Python of {image}"),
            None => format!("Python {}", self.identity.split(' ').next().unwrap_or_default()),
        }
    }

    fn pip(&self) -> Launch {
        // These two of the user's settings would forbid an install into a folder.
        let pip = self.toolchain.command().env("PIP_REQUIRE_VIRTUALENV", "0").env("PIP_USER", "0");
        pip.args(["-m", "pip", "--disable-pip-version-check", "--no-input"])
    }

    /// The folder with the library, its codecs and the pins.
    async fn install(&self, machine: &Machine, request: &ClientRequest, origin: Origin<'_>) -> Result<PathBuf> {
        let library = libraries::get(&request.library)?;
        let Library { name, package, .. } = *library;
        let (extras, codecs) = codecs(library, request);
        let extras = extras.as_str();
        let constraints = &*constraints(library, request);
        let pins = request.with.iter().map(|(name, version)| pin(name, version));
        let beside = pins.chain(codecs.iter().map(|codec| Ok((*codec).to_owned()))).collect::<Result<Vec<_>>>()?;
        let (label, files) = match origin {
            Origin::Release(version) => (version, BTreeMap::new()),
            Origin::Path(path) => ("local", source_files(path)?),
        };
        let inputs = [self.identity.as_str(), extras, constraints].into_iter().chain(beside.iter().map(String::as_str));
        let sources = files.iter().flat_map(|(name, content)| [name.as_os_str().as_encoded_bytes(), content]);
        let key = format!("python/{name}-{label}-{}", fingerprint(inputs.map(str::as_bytes).chain(sources)));

        let download = async |dir: PathBuf| {
            fs::write(dir.join("constraints.txt"), constraints)?;
            let pip = self.pip().dir(&dir).args(["install", "--quiet", "--no-compile", "--target", PACKAGES]);
            let pip = pip.args(["--constraint", "constraints.txt"]).args(&beside);
            let pip = match origin {
                Origin::Release(version) => pip.args(wheels_only(library)).arg(format!("{package}{extras}=={version}")),
                // pip builds inside a project and reuses what it finds there, so it gets a copy.
                Origin::Path(path) => {
                    let copy = write_copy(&files, &dir.join("source"), path)?;
                    pip.arg(format!("{}{extras}", copy.display()))
                }
            };
            let installed = pip.output(machine).await.map_err(|error| explained(error, library, &self.name()));
            installed.map(drop).with_context(|| format!("pip cannot install {name} {label}"))
        };
        Ok(machine.cache.fetched(&key, download).await?.join(PACKAGES))
    }
}

/// The extras and the further packages that give a library its codecs. A project has only those that it locks.
fn codecs(library: &Library, request: &ClientRequest) -> (String, Vec<&'static str>) {
    let Some(locked) = &request.locked else { return (library.part.to_owned(), library.beside.to_vec()) };
    let extras = Vec::from_iter(locked.extras.iter().map(String::as_str)).join(",");
    // crc32c changes only the speed, and without it large batches outlast their deadlines.
    let beside = library.beside.iter().copied().filter(|package| *package == "crc32c").collect();
    (if extras.is_empty() { extras } else { format!("[{extras}]") }, beside)
}

fn constraints(library: &Library, request: &ClientRequest) -> String {
    let unpinned = |(package, _): &(&str, &str)| request.with.keys().all(|name| normalized(name) != *package);
    library.ceiling.filter(unpinned).map(|(package, highest)| format!("{package}<={highest}")).unwrap_or_default()
}

fn wheels_only(library: &Library) -> Option<String> {
    library.wheels_only.then(|| format!("--only-binary={}", library.package))
}

/// pip takes a registry that fails for one that has nothing, and a download that was cut short for a bad package.
fn explained(error: anyhow::Error, library: &Library, python: &str) -> anyhow::Error {
    let said = error.to_string();
    let saw_releases = said.contains("(from versions: ") && !said.contains("(from versions: none)");
    // pip's list of every release would push the rest out of a cell's summary.
    let lines = said.lines().map(|line| line.split_once(" (from versions: ").map_or(line, |(start, _)| start));
    let error = if saw_releases { anyhow!(lines.collect::<Vec<_>>().join("\n")) } else { error };
    if said.contains("No matching distribution") && !saw_releases {
        error.context(format!("the registry does not answer, or has nothing that fits {python}"))
    } else if library.wheels_only && said.contains(&format!("No matching distribution found for {}", library.package)) {
        error.context(format!("the registry has no wheel of it for {python}"))
    } else if said.contains(".whl is invalid") || said.contains("DO NOT MATCH THE HASHES") {
        error.context("a download from the registry was cut short or damaged")
    } else {
        error
    }
}

fn pin(name: &str, version: &str) -> Result<String> {
    let plain = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-+!*".contains(c))
    };
    ensure!(plain(name) && plain(version), "`{name}: {version}` under `with:` is not a package and its version");
    Ok(if version == "latest" { name.to_owned() } else { format!("{name}=={version}") })
}

fn normalized(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

fn installed(packages: &Path) -> Result<BTreeMap<String, String>> {
    let mut installed = BTreeMap::new();
    for entry in fs::read_dir(packages)? {
        let folder = entry?.file_name().to_string_lossy().into_owned();
        if let Some((name, version)) = folder.strip_suffix(".dist-info").and_then(|stem| stem.rsplit_once('-')) {
            installed.insert(normalized(name), version.to_owned());
        }
    }
    Ok(installed)
}

/// A wheel or archive by its name, or a project's files by their place in it, with their contents.
fn source_files(path: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let read = |file: &Path| fs::read(file).with_context(|| format!("cannot read {}", file.display()));
    if !path.is_dir() {
        return Ok(BTreeMap::from([(path.file_name().unwrap_or_default().into(), read(path)?)]));
    }
    ensure!(
        ["pyproject.toml", "setup.py"].iter().any(|name| path.join(name).exists()),
        "{} is not a Python project: it has no pyproject.toml or setup.py",
        path.display()
    );
    let mut files = BTreeMap::new();
    let mut folders = vec![path.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if entry.path().is_file() {
                files.insert(entry.path().strip_prefix(path)?.to_owned(), read(&entry.path())?);
            } else if entry.file_type()?.is_dir()
                && !(name.starts_with('.') || name.ends_with(".egg-info") || LEFTOVERS.contains(&name.as_str()))
            {
                folders.push(entry.path());
            }
        }
    }
    Ok(files)
}

/// Gives what stands for `original` in the copy.
fn write_copy(files: &BTreeMap<PathBuf, Vec<u8>>, copy: &Path, original: &Path) -> Result<PathBuf> {
    for (name, content) in files {
        let file = copy.join(name);
        fs::create_dir_all(file.parent().unwrap_or(copy))?;
        fs::write(file, content)?;
    }
    Ok(if original.is_dir() { copy.to_owned() } else { copy.join(original.file_name().unwrap_or_default()) })
}

async fn driver(machine: &Machine) -> Result<PathBuf> {
    let sources = || SOURCES.files().filter(|file| file.path().extension().is_some_and(|extension| extension == "py"));
    let key = format!("python/driver-{}", fingerprint(sources().map(|file| file.contents())));
    let write = async |dir: PathBuf| Ok(sources().try_for_each(|it| fs::write(dir.join(it.path()), it.contents()))?);
    machine.cache.built(&key, write).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_cannot_be_an_option_or_an_address() {
        assert_eq!(pin("lz4", "4.*").unwrap(), "lz4==4.*");
        assert_eq!(pin("gssapi", "latest").unwrap(), "gssapi");
        for (name, version) in
            [("--index-url", "x"), ("a @ file:///b", "1"), ("./a", "latest"), ("a", "1; b"), ("a", "")]
        {
            assert!(pin(name, version).is_err(), "{name} {version}");
        }
    }

    #[test]
    fn a_release_without_a_wheel_is_told_from_a_registry_that_is_down() {
        let why = |versions: &str| {
            let said =
                format!("(from versions: {versions})\nNo matching distribution found for confluent-kafka==2.5.3");
            explained(anyhow!(said), libraries::get("confluent-kafka").unwrap(), "Python 3.13.1").to_string()
        };
        assert_eq!(why("2.6.0"), "the registry has no wheel of it for Python 3.13.1");
        assert!(why("none").starts_with("the registry does not answer"));
    }

    #[test]
    fn a_project_changes_with_its_source_and_not_with_leftovers() {
        let project = tempfile::tempdir().unwrap();
        let write = |name: &str, content: &str| {
            let file = project.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, content).unwrap();
            source_files(project.path())
        };
        assert!(write("kafka/conn.py", "old").unwrap_err().to_string().contains("not a Python project"));
        let before = write("setup.py", "").unwrap();
        for leftover in ["build/lib/kafka/conn.py", "kafka/__pycache__/conn.pyc", ".git/HEAD", "k.egg-info/PKG-INFO"] {
            assert_eq!(write(leftover, "x").unwrap(), before, "{leftover}");
        }
        assert_ne!(write("kafka/conn.py", "new").unwrap(), before);
    }

    #[test]
    fn a_project_gets_only_the_codecs_that_it_locks() {
        let codecs_of =
            |name, locked| codecs(libraries::get(name).unwrap(), &ClientRequest { locked, ..ClientRequest::default() });
        let with_lz4 = crate::model::client::Locked { extras: ["lz4".to_owned()].into(), ..Default::default() };
        assert!(codecs_of("kafka-python", None).1.contains(&"lz4"));
        assert_eq!(codecs_of("kafka-python", Some(Default::default())), (String::new(), vec!["crc32c"]));
        assert_eq!(codecs_of("aiokafka", Some(with_lz4)), ("[lz4]".to_owned(), Vec::new()));
    }

    #[test]
    fn lists_packages_by_their_usual_names() {
        let packages = tempfile::tempdir().unwrap();
        for folder in ["kafka_python-2.0.2.dist-info", "kafka", "confluent_kafka.libs"] {
            fs::create_dir(packages.path().join(folder)).unwrap();
        }
        assert_eq!(installed(packages.path()).unwrap(), BTreeMap::from([("kafka-python".into(), "2.0.2".into())]));
    }
}
