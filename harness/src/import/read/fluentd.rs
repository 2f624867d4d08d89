//! The sections of a Fluentd config that fluent-plugin-kafka reads.

use super::record::{self, Written};
use super::{Line, values};
use crate::import::facts::{PasteFacts, PasteLine, Reason, Sign, Weight};
use crate::import::{known, patterns};
use crate::model::security::Mechanism;
use crate::model::settings::Role;

/// Lines before `@type` wait for it.
const MOST_WAITING: usize = 64;
/// An option, its property, and the milliseconds in its unit if it is a time.
const OPTIONS: [(&str, &str, Option<f64>); 14] = [
    // The plugin passes it on as `max_bytes_per_partition`.
    ("max_bytes", "max.partition.fetch.bytes", None),
    ("min_bytes", "fetch.min.bytes", None),
    ("max_wait_time", "fetch.max.wait.ms", Some(1000.0)),
    ("session_timeout", "session.timeout.ms", Some(1000.0)),
    ("heartbeat_interval", "heartbeat.interval.ms", Some(1000.0)),
    ("offset_commit_interval", "auto.commit.interval.ms", Some(1000.0)),
    ("connect_timeout", "socket.connection.setup.timeout.ms", Some(1000.0)),
    ("ack_timeout", "request.timeout.ms", Some(1000.0)),
    ("required_acks", "acks", None),
    ("compression_codec", "compression.type", None),
    ("max_send_retries", "retries", None),
    ("idempotent", "enable.idempotence", None),
    ("rdkafka_buffering_max_ms", "linger.ms", None),
    ("rdkafka_message_max_bytes", "max.request.size", None),
];

patterns! {
    TAG = r"^\s*<(/?)(source|match|store|filter|label|buffer|format|parse|secondary|inject|topic)\b[^>]*>\s*$";
    TYPE = r#"^\s*(?:@type\s+["']?(\w+)|type\s+["']?((?:rd)?kafka\w*))"#;
    OPTION = r"^\s*([a-z_]{1,60})\s+([^\s=:].*)";
}

#[derive(Default)]
pub struct FluentdReader {
    /// In a section whose `@type` is still to come, its lines so far.
    waiting: Option<Vec<(String, PasteLine)>>,
    is_source: bool,
    role: Option<Role>,
    /// How many sections deep the line is inside the plugin's own.
    depth: usize,
}

impl FluentdReader {
    /// Returns whether the line is Fluentd's alone. `rdkafka_options` holds settings that the general reader takes.
    pub fn line(&mut self, facts: &mut PasteFacts, line: Line<'_>) -> bool {
        let text = &line.text[..line.text.len().min(300)];
        if let Some(tag) = TAG.captures(text) {
            match (&tag[1], &tag[2]) {
                ("", section @ ("source" | "match" | "store")) => {
                    *self = Self { waiting: Some(Vec::new()), is_source: section == "source", ..Self::default() };
                }
                ("", _) => self.depth += 1,
                _ if self.depth > 0 => self.depth -= 1,
                _ => *self = Self::default(),
            }
        } else if self.depth > 0 && self.role.is_some() && !line.logged {
            // A buffer's or a parser's options.
        } else if let Some(plugin) = TYPE.captures(text).filter(|_| self.depth == 0) {
            let plugin = plugin.get(1).or(plugin.get(2)).map_or("", |name| name.as_str());
            self.begin(facts, plugin, line.at);
        } else if line.logged
            || !OPTION.is_match(text)
            || text.contains("kafka_options")
            || text.contains("kafka_configs")
        {
            return false;
        } else if let Some(role) = self.role {
            option(facts, role, text, line.at);
        } else if let Some(waiting) = self.waiting.as_mut().filter(|waiting| waiting.len() < MOST_WAITING) {
            waiting.push((text.to_owned(), line.at));
        } else {
            return false;
        }
        true
    }

    fn begin(&mut self, facts: &mut PasteFacts, plugin: &str, at: PasteLine) {
        let waiting = self.waiting.take().unwrap_or_default();
        self.role = match plugin {
            "kafka_group" | "rdkafka_group" => Some(Role::Consumer),
            "kafka" if self.is_source => Some(Role::Consumer),
            "kafka" | "kafka2" | "kafka_buffered" | "rdkafka" | "rdkafka2" => Some(Role::Producer),
            _ => None,
        };
        let Some(role) = self.role else { return };
        facts.library(if plugin.starts_with("rd") { "rdkafka-ruby" } else { "ruby-kafka" }, Weight::Running, at);
        facts.sign(Sign::Role(role), at);
        waiting.iter().for_each(|(text, at)| option(facts, role, text, *at));
    }
}

fn option(facts: &mut PasteFacts, role: Role, text: &str, at: PasteLine) {
    let Some(found) = OPTION.captures(text) else { return };
    let (option, value) = (&found[1], found[2].trim());
    let word = values::word(value).unwrap_or_default();
    let mut set =
        |name, value: &str| record::client(facts, Written { name, value, role: Some(role), dumped: false, at });
    if let Some((_, name, unit)) = OPTIONS.iter().find(|(known, ..)| *known == option) {
        let bare =
            values::amount(value).filter(|_| !values::is_time(value)).and_then(|number| number.parse::<f64>().ok());
        return match bare.zip(*unit) {
            Some((number, unit)) => set(name, &(number * unit).to_string()),
            // To Fluentd, the `m` of a size is a mebibyte.
            None if unit.is_none() && word.ends_with(['m', 'M']) => set(name, &format!("{word}B")),
            None => set(name, value),
        };
    }
    let sign = match (option, word) {
        ("start_from_beginning", "true") => return set("auto.offset.reset", "earliest"),
        ("start_from_beginning", "false") => return set("auto.offset.reset", "latest"),
        ("ssl_ca_cert" | "ssl_ca_cert_file_path", _) | ("ssl_ca_certs_from_system" | "sasl_over_ssl", "true") => {
            Sign::Tls(true)
        }
        ("ssl_client_cert", _) => Sign::ClientCertificate,
        ("username", _) => Sign::Login(Some(Mechanism::Plain)),
        ("principal" | "keytab", _) => Sign::Login(Some(Mechanism::Gssapi)),
        ("scram_mechanism", _) => record::mechanism(word).map_or(Sign::Login(None), Sign::Mechanism),
        ("brokers" | "consumer_group" | "topics" | "topic" | "default_topic" | "password" | "client_id", _) => {
            return facts.leave_out(Reason::Harness, Some(option), at);
        }
        _ => return facts.leave_out(Reason::Unknown, Some(option).filter(|name| known::is_in_kafkas_words(name)), at),
    };
    facts.sign(sign, at);
}
