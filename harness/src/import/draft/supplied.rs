//! What the user adds on the command line.

use crate::base::{InputError, Problem};
use crate::model::client::libraries::{self, LIBRARIES};
use crate::model::security::SecurityMode;
use crate::plan::{self, release};

#[derive(Default)]
pub struct Supplied {
    pub(super) broker: Option<String>,
    pub(super) library: Option<&'static str>,
    pub(super) version: Option<String>,
    pub(super) security: Option<SecurityMode>,
}

impl Supplied {
    /// `client` is `LIBRARY@VERSION`, or either half.
    pub fn parse(broker: Option<&str>, client: Option<&str>, security: Option<&str>) -> Result<Self, InputError> {
        let broker = broker.map(|word| {
            let exact = release::one(word)?.to_string();
            let is_word = |vendor: &String| vendor.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
            Ok::<_, Problem>(release::vendor(word).filter(is_word).unwrap_or(exact))
        });
        let (library, version) = match client.map(str::trim) {
            Some(word) if let Some((library, version)) = word.split_once('@') => (library, Some(version)),
            Some(word) if word.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()) => ("", Some(word)),
            word => (word.unwrap_or_default(), None),
        };
        let unknown = || Problem::unknown("library", library, LIBRARIES.iter().map(|library| library.name));
        let library = (!library.is_empty()).then(|| libraries::find(library).ok_or_else(unknown));
        let version = version.map(plan::library_version);
        let modes = || SecurityMode::all().map(|mode| mode.to_string());
        let security = security.map(|word| word.parse().map_err(|_| Problem::unknown("security mode", word, modes())));
        Ok(Self {
            broker: broker.transpose()?,
            library: library.transpose()?.map(|library| library.name),
            version: version.transpose()?,
            security: security.transpose()?,
        })
    }
}
