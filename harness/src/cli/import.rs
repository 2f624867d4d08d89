//! `kmatrix import`.

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::table::{note, print};
use crate::base::InputError;
use crate::import::{Pastes, Supplied};
use crate::model::report::Exit;

#[derive(clap::Args)]
pub struct ImportArgs {
    /// Tickets, settings, logs and package lists; standard input with none, or for `-`
    files: Vec<PathBuf>,
    /// The Kafka where it fails, such as 2.8.2 or cp-7.4; wins over the paste
    #[arg(long)]
    broker: Option<String>,
    /// The client as LIBRARY@VERSION, or only the half that the paste lacks; wins over the paste
    #[arg(long)]
    client: Option<String>,
    /// The security mode, such as sasl-scram-512+tls; wins over the paste
    #[arg(long)]
    security: Option<String>,
    /// Write the draft to this new file, and not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(args: &ImportArgs) -> Result<Exit> {
    let supplied = Supplied::parse(args.broker.as_deref(), args.client.as_deref(), args.security.as_deref())?;
    if let Some(out) = args.out.as_ref().filter(|out| out.symlink_metadata().is_ok()) {
        return Err(InputError::new(format!("{} exists, and import overwrites nothing", out.display())).into());
    }
    let mut pastes = Pastes::default();
    let standard_input = [PathBuf::from("-")];
    for file in if args.files.is_empty() { &standard_input[..] } else { &args.files } {
        if file != Path::new("-") {
            pastes.read_file(file)?;
            continue;
        }
        if std::io::stdin().is_terminal() {
            note("Paste settings and logs, then press Ctrl-D on a line of its own.");
        }
        pastes.read(None, std::io::stdin().lock())?;
    }
    let draft = pastes.draft(&supplied)?;
    match &args.out {
        Some(out) => File::create_new(out)
            .and_then(|mut file| file.write_all(draft.yaml.as_bytes()))
            .map_err(|error| InputError::new(format!("cannot write {}: {error}", out.display())))?,
        None => drop(print(&draft.yaml)?),
    }
    draft.warnings.iter().for_each(|warning| note(warning));
    if let Some(out) = &args.out {
        note(&format!("Wrote {0}. Read it, then run: kmatrix repro {0}", out.display()));
    }
    Ok(Exit::Success)
}
