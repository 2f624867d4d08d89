//! Keeps the user's passwords and keys out of what is shown.

use serde_json::Value;

use super::{Properties, Resolved};

pub const HIDDEN: &str = "[hidden]";

/// Whether a setting of this name, in any library's spelling, may hold a secret.
pub fn is_secret(name: &str) -> bool {
    const PARTS: &[&str] = &["password", "passwd", "passphrase", "secret", "jaas", "credential", "userinfo", "keypem"];
    const ENDS: &[&str] = &["token", "key", "keytab", "pass", "oauthbearerconfig"];
    let name = name.to_ascii_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "");
    // `key` and `by-key` are words of scenarios.
    !matches!(name.as_str(), "key" | "bykey")
        && (PARTS.iter().any(|part| name.contains(part)) || ENDS.iter().any(|end| name.ends_with(end)))
}

/// A client's or a broker's properties, fit to be shown.
pub fn hide_secrets(properties: &Properties) -> Properties {
    properties.iter().map(|(name, value)| (name.clone(), shown(name, value).to_owned())).collect()
}

pub(super) fn shown<'a>(name: &str, value: &'a str) -> &'a str {
    if is_secret(name) { HIDDEN } else { value }
}

fn hide_in(name: &str, value: &mut Value) {
    match value {
        _ if is_secret(name) => *value = HIDDEN.into(),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| hide_in(name, value)),
        Value::Array(items) => items.iter_mut().for_each(|item| hide_in(name, item)),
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
