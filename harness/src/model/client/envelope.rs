//! What an application puts around a value. The value inside is the identity that survives it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::kafka::{Record, RecordContent};

const SLOT: &str = "{{ value }}";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Envelope {
    before: String,
    after: String,
    /// Where the value is, if the envelope is JSON. The application is then free to add, drop and move other fields.
    pointer: Option<String>,
}

impl Envelope {
    /// From one line that holds `{{ value }}` once.
    pub fn new(pattern: &str) -> Option<Self> {
        let pattern = pattern.trim_end_matches(['\r', '\n']).replace("{{value}}", SLOT);
        let (before, after) = pattern.split_once(SLOT)?;
        let pointer = serde_json::from_str(&pattern).ok().and_then(|json| pointer_to_slot(&json));
        (!after.contains(SLOT) && !pattern.contains('\n')).then(|| Self {
            before: before.to_owned(),
            after: after.to_owned(),
            pointer,
        })
    }

    /// Values hold nothing that would need escaping.
    pub fn wrap(&self, value: &[u8]) -> Vec<u8> {
        [self.before.as_bytes(), value, self.after.as_bytes()].concat()
    }

    pub fn open(&self, wrapped: &[u8]) -> Option<Vec<u8>> {
        match &self.pointer {
            Some(pointer) => Some(serde_json::from_slice::<Value>(wrapped).ok()?.pointer(pointer)?.as_str()?.into()),
            None => Some(wrapped.strip_prefix(self.before.as_bytes())?.strip_suffix(self.after.as_bytes())?.to_vec()),
        }
    }

    /// A stored record as the history knows it. Its key and headers are the application's own affair.
    pub fn content(&self, record: &Record) -> RecordContent {
        match record.value.as_deref().and_then(|wrapped| self.open(wrapped)) {
            Some(value) => RecordContent::of(&Record { value: Some(value.into()), ..Record::default() }),
            // Even the right value is wrong outside its envelope, so this matches no send.
            None => RecordContent { identity: 0, ..RecordContent::of(record) },
        }
    }
}

fn pointer_to_slot(json: &Value) -> Option<String> {
    let below =
        |name: &str, inner| Some(format!("/{}{}", name.replace('~', "~0").replace('/', "~1"), pointer_to_slot(inner)?));
    match json {
        Value::String(text) if text == SLOT => Some(String::new()),
        Value::Object(fields) => fields.iter().find_map(|(name, inner)| below(name, inner)),
        Value::Array(items) => items.iter().enumerate().find_map(|(index, inner)| below(&index.to_string(), inner)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_may_gain_fields_but_text_must_be_exact() {
        let json = Envelope::new(r#"{"a/b":[0,"{{ value }}"]}"#).unwrap();
        assert_eq!(json.open(&json.wrap(b"v1")).unwrap(), b"v1");
        assert_eq!(json.open(br#"{ "time": 5, "a/b": [1, "v1"] }"#).unwrap(), b"v1");
        assert_eq!(json.open(b"v1"), None);
        let text = Envelope::new("<{{value}}>").unwrap();
        assert_eq!(text.open(b"<v1>").unwrap(), b"v1");
        assert_eq!(text.open(b"<v1> "), None);
        for pattern in ["value", "{{ value }}{{ value }}", "a\n{{ value }}"] {
            assert_eq!(Envelope::new(pattern), None);
        }
    }

    #[test]
    fn identity_survives_a_key_but_not_a_lost_envelope_or_another_value() {
        let envelope = Envelope::new(r#"{"message":"{{ value }}"}"#).unwrap();
        let record = |key: Option<&'static str>, value: &'static str| Record {
            key: key.map(Into::into),
            value: Some(value.into()),
            ..Record::default()
        };
        let sent = RecordContent::of(&record(None, "v1")).identity;
        assert_eq!(envelope.content(&record(Some("k"), r#"{"message":"v1"}"#)).identity, sent);
        assert_ne!(envelope.content(&record(None, r#"{"message":"V1"}"#)).identity, sent);
        assert_ne!(envelope.content(&record(None, "v1")).identity, sent);
    }
}
