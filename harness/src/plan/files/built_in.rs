//! The scenarios that are embedded in the binary: the files at the top of `scenarios/`, and the fault sweep.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use super::fault_sweep;
use super::template::Template;
use crate::base::InputError;
use crate::model::scenario::Scenario;

static FOLDER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// The suite that holds every scenario.
pub const ALL: &str = "all";

/// The suites that a gate plays for a client that changed, whatever the matrix lists.
pub const WIDE: [&str; 4] = ["upgrade", "admin", "cost", fault_sweep::SUITE];

/// In the order of their file names, and then of the sweep's table.
pub fn templates() -> Result<&'static [Template], InputError> {
    static TEMPLATES: LazyLock<Result<Vec<Template>, InputError>> = LazyLock::new(|| {
        let mut files: Vec<_> =
            FOLDER.files().filter(|file| file.path().extension().is_some_and(|end| end == "yaml")).collect();
        files.sort_by_key(|file| file.path());
        let parse = |file: &include_dir::File<'_>| {
            Template::parse(&format!("scenarios/{}", file.path().display()), &String::from_utf8_lossy(file.contents()))
        };
        let written = files.into_iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        Ok([written, fault_sweep::templates(&FOLDER)?].concat())
    });
    TEMPLATES.as_deref().map_err(Clone::clone)
}

/// Every built-in scenario, with its own parameters.
pub fn scenarios() -> Result<Vec<Scenario>, InputError> {
    templates()?.iter().map(|template| template.fill(None)).collect()
}

/// The built-in scenarios that are in any of these suites.
pub fn in_suites(suites: &[&str]) -> Result<Vec<Scenario>, InputError> {
    let members = templates()?.iter().filter(|template| template.suites.iter().any(|suite| suites.contains(&&**suite)));
    members.map(|template| template.fill(None)).collect()
}

/// The names of the built-in scenarios and of their suites.
pub fn words() -> Result<Vec<&'static str>, InputError> {
    let templates = templates()?;
    let names = templates.iter().map(|template| &template.name);
    let suites = templates.iter().flat_map(|template| &template.suites);
    Ok([ALL].into_iter().chain(suites.chain(names).map(String::as_str)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_is_valid_and_named_after_its_file() {
        let scenarios = scenarios().unwrap_or_else(|error| panic!("{error}"));
        assert!(!scenarios.is_empty());
        for scenario in scenarios {
            let is_a_case = scenario.variants[0].script.suites == [fault_sweep::SUITE];
            assert_ne!(FOLDER.contains(format!("{}.yaml", scenario.name)), is_a_case, "{}", scenario.name);
        }
    }
}
