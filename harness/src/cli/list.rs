//! `kmatrix list`.

use anyhow::Result;

use super::table::{columns, print};
use crate::base::{InputError, Problem};
use crate::cluster::releases::{self, line};
use crate::incident::trust::Risk;
use crate::incident::{self, Incident};
use crate::model::client::libraries::LIBRARIES;
use crate::model::report::Exit;
use crate::plan::files::built_in;

#[derive(clap::Subcommand)]
pub enum What {
    /// Kafka's release lines
    Brokers,
    /// Client libraries
    Clients,
    /// Scenarios and their suites
    Scenarios {
        /// Print this scenario's file, to copy and change; or list this suite
        name: Option<String>,
    },
    /// Incidents, for `kmatrix repro`
    Incidents {
        /// Print this incident's file, to copy and change
        name: Option<String>,
    },
}

pub fn run(what: &What) -> Result<Exit> {
    print(&match what {
        What::Brokers => brokers(),
        What::Clients => clients(),
        What::Scenarios { name } => scenarios(name.as_deref().unwrap_or(built_in::ALL))?,
        What::Incidents { name } => incidents(name.as_deref())?,
    })
}

fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    columns([heading.map(str::to_owned)].into_iter().chain(rows).map(Vec::from))
}

fn brokers() -> String {
    let all = releases::all();
    let rows = releases::lines().into_iter().map(|newest| {
        let line = line(&newest);
        let modes: Vec<_> =
            releases::metadata_modes(&newest).iter().map(|mode| format!("{mode:?}").to_lowercase()).collect();
        let older = all.iter().filter(|each| each.starts_with(&line) && **each != newest).map(ToString::to_string);
        [line.to_string(), newest.to_string(), modes.join(", "), older.collect::<Vec<_>>().join(" ")]
    });
    table(["LINE", "NEWEST", "METADATA", "OLDER"], rows)
}

fn clients() -> String {
    let rows = LIBRARIES.iter().map(|library| [library.name.into(), library.language.into(), library.apis.join(", ")]);
    table(["LIBRARY", "LANGUAGE", "API"], rows)
}

fn scenarios(word: &str) -> Result<String, InputError> {
    let word = word.to_lowercase();
    if let Some(template) = built_in::templates()?.iter().find(|template| template.name == word) {
        return Ok(template.source().to_owned());
    }
    let mut rows = Vec::new();
    for scenario in built_in::scenarios()? {
        let scripts = scenario.variants.iter().take(1).map(|variant| &variant.script);
        let listed = scripts.filter(|script| word == built_in::ALL || script.suites.contains(&word));
        rows.extend(
            listed.map(|script| [script.name.clone(), script.suites.join(", "), script.about.trim().to_owned()]),
        );
    }
    if rows.is_empty() {
        return Err(Problem::unknown("scenario", &word, built_in::words()?).into());
    }
    Ok(table(["SCENARIO", "SUITES", "WHAT IT PROVES"], rows))
}

fn incidents(name: Option<&str>) -> Result<String, InputError> {
    let all = incident::built_in::all();
    if let Some(name) = name {
        let unknown = || Problem::unknown("incident", name, all.iter().map(|(name, _)| name)).into();
        return incident::built_in::find(name).map(str::to_owned).ok_or_else(unknown);
    }
    let row = |(name, text): (&str, &str)| {
        let story = Incident::parse(name, text, &[Risk::All])?.story.replace('\n', " ");
        Ok([name.to_owned(), story.split_inclusive(". ").next().unwrap_or_default().to_owned()])
    };
    Ok(table(["INCIDENT", "WHAT HAPPENED"], all.into_iter().map(row).collect::<Result<Vec<_>, InputError>>()?))
}
