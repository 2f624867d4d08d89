//! The scenarios that are embedded in the binary: the files at the top of `scenarios/`.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use super::template::Template;
use crate::base::InputError;
use crate::model::scenario::Scenario;

static FOLDER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// The suite that holds every scenario.
pub const ALL: &str = "all";

/// In the order of their file names.
pub fn templates() -> Result<&'static [Template], InputError> {
    static TEMPLATES: LazyLock<Result<Vec<Template>, InputError>> = LazyLock::new(|| {
        let mut files: Vec<_> =
            FOLDER.files().filter(|file| file.path().extension().is_some_and(|end| end == "yaml")).collect();
        files.sort_by_key(|file| file.path());
        let parse = |file: &include_dir::File<'_>| {
            Template::parse(&format!("scenarios/{}", file.path().display()), &String::from_utf8_lossy(file.contents()))
        };
        files.into_iter().map(parse).collect()
    });
    TEMPLATES.as_deref().map_err(Clone::clone)
}

/// Every built-in scenario, with its own parameters.
pub fn scenarios() -> Result<Vec<Scenario>, InputError> {
    templates()?.iter().map(|template| template.fill(None)).collect()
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
            assert!(FOLDER.contains(format!("{}.yaml", scenario.name)), "{}", scenario.name);
        }
    }
}
