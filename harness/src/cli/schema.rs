//! JSON Schemas, generated from the types. `docs/schemas/` holds a copy of each.

use schemars::generate::SchemaSettings;
use schemars::transform::{Transform, transform_subschemas};
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::model::report::Report;
use crate::model::scenario::Script;
use crate::plan::files::matrix::MatrixFile;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum SchemaKind {
    Matrix,
    Scenario,
    Report,
}

impl SchemaKind {
    pub fn schema(self) -> String {
        let (mut schema, title) = match self {
            Self::Matrix => (generate::<MatrixFile>(), "A kmatrix matrix"),
            Self::Scenario => (generate::<Script>(), "A kmatrix scenario"),
            Self::Report => (generate::<Report>(), "A kmatrix report"),
        };
        schema.insert("title".to_owned(), title.into());
        if self == Self::Scenario {
            allow_bare_steps(&mut schema);
        }
        if self != Self::Report {
            transform_subschemas(&mut AsWritten { parameters: self == Self::Scenario }, &mut schema);
            if let Some(format) = schema.pointer_mut("/properties/format") {
                *format = json!({ "const": crate::base::yaml::FORMAT });
            }
        }
        format!("{:#}\n", schema.as_value())
    }
}

/// Draft 7 is the one that editors know best.
fn generate<T: JsonSchema>() -> Schema {
    SchemaSettings::draft07().with_transform(DropNumberFormats).into_generator().into_root_schema_for::<T>()
}

/// `uint16` and the like are not JSON Schema's, and strict validators refuse them.
#[derive(Clone)]
struct DropNumberFormats;

impl Transform for DropNumberFormats {
    fn transform(&mut self, schema: &mut Schema) {
        schema.remove("format");
        transform_subschemas(self, schema);
    }
}

/// A step that needs none of its fields may be its word alone.
fn allow_bare_steps(schema: &mut Schema) {
    let is_bare = |fields: &Value| {
        let target = fields["$ref"].as_str().and_then(|target| schema.pointer(target));
        target.is_some_and(|target| target.get("required").is_none())
    };
    let steps = schema.pointer("/definitions/Step/oneOf").and_then(Value::as_array).into_iter().flatten();
    let steps = steps.filter_map(|step| step["properties"].as_object()).flatten();
    let words: Vec<_> = steps.filter(|(_, fields)| is_bare(fields)).map(|(word, _)| word.clone()).collect();
    if let Some(Value::Array(forms)) = schema.pointer_mut("/definitions/Step/oneOf") {
        forms.push(json!({ "enum": words }));
    }
}

/// Widens each type to what the reader takes for it.
struct AsWritten {
    /// Any value may be a `$name`.
    parameters: bool,
}

impl Transform for AsWritten {
    fn transform(&mut self, schema: &mut Schema) {
        transform_subschemas(self, schema);
        // A `$name` fits every form, and so not exactly one.
        if let Some(forms) = schema.remove("oneOf") {
            schema.insert("anyOf".to_owned(), forms);
        }
        let types = match schema.get("type") {
            Some(Value::Array(types)) => types.clone(),
            Some(one) => vec![one.clone()],
            None => return,
        };
        let is = |name: &str| types.iter().any(|each| each == name);
        let is_keyword = schema.get("enum").or(schema.get("const")).is_some();
        let widen = |more: &[&str]| {
            let all: Vec<_> =
                types.iter().cloned().chain(more.iter().filter(|name| !is(name)).map(|&name| name.into())).collect();
            Value::from(all)
        };
        if is("string") && !is_keyword {
            // A parser that does not keep a scalar's text sees 2.8 as a number.
            schema.insert("type".to_owned(), widen(&["number", "boolean", "null"]));
        } else if is("object") && schema.get("required").is_none() {
            schema.insert("type".to_owned(), widen(&["null"]));
        } else if let Some(item) = schema.get("items").cloned() {
            schema.insert("type".to_owned(), widen(&["null"]));
            or_else(schema, item);
        } else if self.parameters && !is("object") {
            or_else(schema, json!({ "type": "string", "pattern": "\\$" }));
        }
    }
}

fn or_else(schema: &mut Schema, other: Value) {
    let description = schema.remove("description");
    *schema = schemars::json_schema!({ "anyOf": [schema.clone(), other] });
    if let Some(description) = description {
        schema.insert("description".to_owned(), description);
    }
}
