//! Keeps the user's passwords and keys out of what is shown.

use serde_json::Value;

use super::{Properties, Resolved};
use crate::base::{HIDDEN, is_secret};

/// A client's or a broker's properties, fit to be shown.
pub fn hide_secrets(properties: &Properties) -> Properties {
    properties.iter().map(|(name, value)| (name.clone(), shown(name, value).to_owned())).collect()
}

pub fn shown<'a>(name: &str, value: &'a str) -> &'a str {
    if is_secret(name) { HIDDEN } else { value }
}

pub fn hide_in(name: &str, value: &mut Value) {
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
