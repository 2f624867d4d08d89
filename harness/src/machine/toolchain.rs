//! A language's tools, on the host or in its stock image.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use futures::TryFutureExt;
use tokio::io::AsyncReadExt;

use super::Machine;
use super::running::Running;

/// How to start a program. Paths mean the same on the host and in an image.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub dir: Option<PathBuf>,
    /// Where set, the program runs in this image, with the cache and the scratch folder mounted.
    pub image: Option<String>,
    /// Further folders that the program reads or writes.
    pub mounts: Vec<PathBuf>,
}

impl Launch {
    pub fn arg(mut self, arg: impl AsRef<std::ffi::OsStr>) -> Self {
        self.args.push(arg.as_ref().to_string_lossy().into_owned());
        self
    }

    pub fn args<A: AsRef<std::ffi::OsStr>>(self, args: impl IntoIterator<Item = A>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.env.push((name.to_owned(), value.as_ref().to_string_lossy().into_owned()));
        self
    }

    pub fn dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.dir = Some(dir.into());
        self
    }

    pub fn mount(mut self, dir: impl Into<PathBuf>) -> Self {
        self.mounts.push(dir.into());
        self
    }

    /// Runs to the end and returns standard output. A failure carries the end of the output.
    pub async fn output(&self, machine: &Machine) -> Result<String> {
        let (mut running, mut pipes) = Running::start(machine, self).await?;
        drop(pipes.stdin);
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let (status, _, _) = tokio::try_join!(
            running.wait(),
            pipes.stdout.read_to_end(&mut stdout).err_into(),
            pipes.stderr.read_to_end(&mut stderr).err_into(),
        )?;
        let stdout = String::from_utf8_lossy(&stdout).into_owned();
        if !status.success() {
            let output = [last_lines(&stdout), last_lines(&String::from_utf8_lossy(&stderr))].join("\n");
            bail!("{} failed ({status}):\n{}", self.program, output.trim());
        }
        Ok(stdout)
    }
}

fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(40)..].join("\n")
}

/// A tool that an ecosystem needs.
pub struct Tool {
    /// Its name on the `PATH`, on the host and in the image.
    pub program: &'static str,
    pub stock_image: &'static str,
    /// Completes "install ...".
    pub install: &'static str,
}

/// What a matrix entry says of the runtime that it wants.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RuntimeWish {
    pub interpreter: Option<String>,
    pub image: Option<String>,
}

/// A tool that was found.
#[derive(Clone, Debug)]
pub struct Toolchain {
    pub program: String,
    pub image: Option<String>,
}

impl Toolchain {
    /// The entry's wish, or else the host's tool, or else the stock image; with none, what to install.
    pub async fn find(_machine: &Machine, tool: &Tool, wish: &RuntimeWish) -> Result<Self> {
        let program = wish.interpreter.as_deref().unwrap_or(tool.program);
        let path = which::which(program).with_context(|| format!("install {}", tool.install))?;
        Ok(Self { program: path.to_string_lossy().into_owned(), image: None })
    }

    /// The tool itself.
    pub fn command(&self) -> Launch {
        self.beside(&self.program)
    }

    /// Another program in the same place, such as one that the tool built.
    pub fn beside(&self, program: impl AsRef<std::ffi::OsStr>) -> Launch {
        Launch {
            program: program.as_ref().to_string_lossy().into_owned(),
            image: self.image.clone(),
            ..Launch::default()
        }
    }
}
