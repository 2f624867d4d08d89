//! The Kafka release that a library is set to assume, where it does not go by what the broker advertises.

use super::case::Case;
use crate::base::Version;
use crate::model::kafka::names::api;

/// What libraries call that setting.
const SETTINGS: &[&str] = &["Version", "api_version", "broker.version.fallback"];

pub struct Assumed {
    pub setting: String,
    pub value: String,
    /// The broker's release, if the value is a later one.
    above: Option<Version>,
}

impl Case<'_> {
    /// From the driver's own word, which covers a default, or else from the config.
    pub fn assumed_release(&self) -> Option<Assumed> {
        let reported = self.client_log().find_map(|line| line.text.strip_prefix("info ")?.split_once(" in use: "));
        let configured = || {
            let mut native = self.participants().flat_map(|one| &one.native);
            let (setting, value) = native.find(|(setting, _)| SETTINGS.contains(&setting.as_str()))?;
            Some((setting.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
        };
        let (setting, value) =
            reported.map(|(setting, value)| (setting.to_owned(), value.to_owned())).or_else(configured)?;
        // Such a setting can also be `auto`, and a fallback counts only for a client that does not ask.
        let assumed: Version = value.parse().ok()?;
        if setting.ends_with("fallback") && self.apis().any(|used| used.key == api::API_VERSIONS) {
            return None;
        }
        let release = self.evidence.release.clone().filter(|_| self.evidence.upgrades.is_empty());
        // A release line has one protocol, whatever its patch.
        let line = |version: &Version| {
            let length = if version.parts().first() == Some(&0) { 3 } else { 2 };
            version.parts().iter().take(length).copied().collect::<Vec<_>>()
        };
        let above = release.filter(|release| line(&assumed) > line(release));
        Some(Assumed { setting, value, above })
    }
}

impl Assumed {
    pub fn sentence(&self) -> String {
        let above = self.above.as_ref().map_or(String::new(), |release| format!(", and this broker is {release}"));
        format!("Its `{}` is {}{above}.", self.setting, self.value)
    }

    /// The remedy, where the value is later than the broker.
    pub fn lower(&self) -> Option<String> {
        self.above.as_ref().map(|release| format!("Set `{}` to {release} or lower.", self.setting))
    }
}
