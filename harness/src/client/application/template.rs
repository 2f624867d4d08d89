//! Config files and command lines, with the run's values filled in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, Mutex};

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Error, UndefinedBehavior, Value};
use regex::{Captures, Regex};

use crate::base::{Problem, locked};
use crate::model::settings::Properties;

/// These hold no secret, and so may be on a command line.
const PUBLIC: &[&str] =
    &["bootstrap", "topic", "topics", "group", "client_id", "dir", "port", "lines", "config", "vars"];
const PRIVATE: &[&str] = &["setting", "settings", "tls", "sasl", "java_security", "librdkafka_security"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TemplateUse {
    CommandLine,
    Private,
}

fn environment() -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    environment
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    // In debug mode, an error would show the variables.
    environment.set_debug(false);
    Ok(environment)
}

fn variables(text: &str, nested: bool) -> Result<BTreeSet<String>, Error> {
    Ok(environment()?.template_from_str(text)?.undeclared_variables(nested).into_iter().collect())
}

/// What is wrong with a template, and on which line.
pub fn check(text: &str, place: TemplateUse, vars: &BTreeMap<String, String>) -> Result<(), (usize, Problem)> {
    let broken = |error: Error| {
        let what = format!("this template is broken: {}", error.detail().unwrap_or("it cannot be read"));
        (error.line().unwrap_or(1), Problem::new(what, "templates are Jinja, as in `{{ bootstrap }}`"))
    };
    for path in variables(text, true).map_err(broken)? {
        let mut parts = path.split('.');
        let problem = match (parts.next().unwrap_or_default(), parts.next()) {
            ("vars", Some(name)) if !vars.contains_key(name) => Problem::unknown("entry of `vars`", name, vars.keys()),
            (name, _) if PRIVATE.contains(&name) && place == TemplateUse::CommandLine => Problem::new(
                format!("`{name}` can hold a secret, and anyone can read a command line"),
                "use it in a `config` file, or under `env`",
            ),
            (name, _) if PUBLIC.contains(&name) || PRIVATE.contains(&name) => continue,
            (name, _) => Problem::unknown("variable", name, PUBLIC.iter().chain(PRIVATE)),
        };
        let is_use = |line: &str| line.split('{').skip(1).any(|tag| tag.contains(&path));
        return Err((1 + text.lines().position(is_use).unwrap_or(0), problem));
    }
    Ok(())
}

/// Splits a command line as a shell would, but keeps each `{{ ... }}` whole, so that a value stays one word.
pub fn words(line: &str) -> Option<Vec<String>> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{.*?\}\}").expect("a valid pattern"));
    const MARK: &str = "\u{e000}";
    let mut tags = TAG.find_iter(line).map(|tag| tag.as_str());
    let words = shell_words::split(&TAG.replace_all(line, |_: &Captures<'_>| MARK)).ok()?;
    let restore = |word: String| {
        word.split(MARK).map(str::to_owned).reduce(|text, rest| text + tags.next().unwrap_or_default() + &rest)
    };
    words.into_iter().map(restore).collect()
}

/// Fills one client's templates, and notes which of its settings they had a place for.
pub struct Filler {
    environment: Environment<'static>,
    context: Value,
    unplaced: Arc<Mutex<BTreeSet<String>>>,
}

impl Filler {
    pub fn new(mut context: serde_json::Value, settings: Properties) -> Result<Self, Error> {
        context["settings"] = settings.clone().into_iter().collect();
        let unplaced = Arc::new(Mutex::new(settings.keys().cloned().collect::<BTreeSet<_>>()));
        let (mut environment, noted) = (environment()?, unplaced.clone());
        environment.add_function("setting", move |name: String, otherwise: Option<Value>| {
            locked(&noted).remove(&name);
            settings.get(&name).map(Value::from).or(otherwise).unwrap_or(Value::UNDEFINED)
        });
        Ok(Self { environment, context: value(context), unplaced })
    }

    pub fn fill(&self, name: &str, text: &str) -> Result<String, Error> {
        if variables(text, false)?.contains("settings") {
            locked(&self.unplaced).clear();
        }
        self.environment.render_named_str(name, text, self.context.clone())
    }

    pub fn unplaced(&self) -> Vec<String> {
        locked(&self.unplaced).iter().cloned().collect()
    }
}

fn value(json: serde_json::Value) -> Value {
    match json {
        serde_json::Value::Null => Value::UNDEFINED,
        serde_json::Value::String(text) => text.into(),
        serde_json::Value::Array(items) => items.into_iter().map(value).collect(),
        serde_json::Value::Object(fields) => {
            Value::from_pairs(fields.into_iter().map(|(name, field)| (name, value(field))))
        }
        other => other.to_string().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_is_one_word() {
        let split = words(r#"tool -t {{ topics | join(" ") }} 'a {{ dir }}/{{ port }}'"#).unwrap();
        assert_eq!(split, ["tool", "-t", r#"{{ topics | join(" ") }}"#, "a {{ dir }}/{{ port }}"]);
        assert_eq!(words("tool 'open"), None);
    }

    #[test]
    fn refuses_unknown_names_and_secrets_on_a_command_line() {
        let problem = |text, place| check(text, place, &BTreeMap::new()).err().map(|(line, it)| (line, it.what));
        assert_eq!(problem("{{ sasl.password }}", TemplateUse::Private), None);
        assert!(problem("{{ sasl.password }}", TemplateUse::CommandLine).unwrap().1.contains("secret"));
        assert_eq!(problem("topc\r\n{{ topc }}", TemplateUse::Private).unwrap().0, 2);
        assert_eq!(problem("\n\n{% if %}", TemplateUse::Private).unwrap().0, 3);
        assert!(problem("{{ vars.output }}", TemplateUse::Private).is_some());
    }

    #[test]
    fn a_setting_without_a_place_is_noticed() {
        let settings = Properties::from([("acks".into(), "1".into()), ("linger.ms".into(), "5".into())]);
        let filler = Filler::new(serde_json::json!({ "tls": null }), settings).unwrap();
        let text = "{{ setting('acks') }} {{ setting('retries', 2) }}{% if tls %}!{% endif %}";
        assert_eq!(filler.fill("a.json", text).unwrap(), "1 2");
        assert_eq!(filler.unplaced(), ["linger.ms"]);
        filler.fill("all", "{% for name in settings %}{% endfor %}").unwrap();
        assert!(filler.unplaced().is_empty());
    }
}
