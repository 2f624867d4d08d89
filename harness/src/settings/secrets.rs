//! Keeps the user's passwords and keys out of what is shown.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Properties, Resolved};

pub const HIDDEN: &str = "[hidden]";

/// Whether a setting of this name, in any library's spelling, may hold a secret.
pub fn is_secret(name: &str) -> bool {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let endings =
            r"password|passwd|passphrase|secret|token|credentials?|jaas.?config|key.?pem|user.?info|oauthbearer.config";
        Regex::new(&format!(r"(?i)({endings}|(keystore|ssl|private|secret|api|access|cert|master).?key)$"))
            .expect("a valid pattern")
    });
    SECRET.is_match(name.trim())
}

/// A client's or a broker's properties, fit to be shown.
pub fn hide_secrets(properties: &Properties) -> Properties {
    properties.iter().map(|(name, value)| (name.clone(), shown(name, value).to_owned())).collect()
}

pub(super) fn shown<'a>(name: &str, value: &'a str) -> &'a str {
    if is_secret(name) { HIDDEN } else { value }
}

pub(super) fn hide_in(name: &str, value: &mut Value) {
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| hide_in(name, value)),
        Value::Array(items) => items.iter_mut().for_each(|item| hide_in(name, item)),
        _ if is_secret(name) => *value = HIDDEN.into(),
        _ => {}
    }
}

impl Resolved {
    /// A copy that is fit to be shown.
    pub fn without_secrets(&self) -> Self {
        let mut shown = Self { properties: hide_secrets(&self.properties), ..self.clone() };
        shown.native.iter_mut().for_each(|(name, value)| hide_in(name, value));
        shown
    }
}
