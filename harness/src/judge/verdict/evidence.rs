//! All that one run of a scenario observed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::base::Version;
use crate::judge::history::History;
use crate::model::client::protocol::{ClientError, ErrorKind};
use crate::model::kafka::trace::{ApiVersions, Trace};
use crate::model::kafka::{Feature, NodeId};
use crate::model::report::LogLine;
use crate::model::scenario::{Script, Step};
use crate::model::security::{Flaw, SecurityMode};
use crate::model::settings::{Native, Properties};

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub script: Script,
    pub history: History,
    /// The observer read the topics at the end.
    pub logs_read: bool,
    /// Why the steps did not all run.
    pub stop: Option<Stop>,
    /// When the last step began and ended.
    pub last_step_ms: (f64, f64),
    pub trace: Trace,
    /// The release that the cluster started as, and what that advertises.
    pub release: Option<Version>,
    pub api_versions: ApiVersions,
    /// Oldest first.
    pub upgrades: Vec<Upgrade>,
    pub participants: Vec<Participant>,
    /// Another client plays a part in the scenario.
    pub has_roles: bool,
    /// Of the features that the scenario or the config asked for.
    pub broker_lacks: BTreeSet<Feature>,
    /// Each topic's `max.message.bytes`, where it is known.
    pub size_limits: BTreeMap<String, u64>,
    pub security: Option<SecurityMode>,
    /// The last of the scenario's steps that began.
    pub last_step: Option<Step>,
    /// The scenario's steps held, and clients were then sent to the broker's own TLS stack.
    pub met_brokers_tls: bool,
    /// The client is a whole program, so its config and its own code are suspects as well as its library.
    pub application: bool,
    pub broker_log: Vec<LogLine>,
    pub client_log: Vec<LogLine>,
}

impl Evidence {
    /// Whether the last step was one in which a client had to be turned away.
    pub fn awaited_refusal(&self) -> bool {
        matches!(self.last_step, Some(Step::Refused(_)))
    }
}

/// A node was started as another release.
#[derive(Clone, Debug)]
pub struct Upgrade {
    pub node: NodeId,
    pub at_ms: f64,
    /// What it advertised from then on, if it could be asked.
    pub api_versions: Option<ApiVersions>,
}

/// A producer or a member, and the client that played it.
#[derive(Clone, Debug, Default)]
pub struct Participant {
    /// As the scenario calls it.
    pub name: String,
    pub client_id: String,
    /// Such as `java 2.8.2`.
    pub client: String,
    /// Absent for the cell's own client.
    pub role: Option<String>,
    pub properties: Properties,
    /// What its driver was given. It can hold secrets.
    pub native: Native,
    /// The `source` of the lines that its process logs without naming a client.
    pub process: String,
}

#[derive(Clone, Debug)]
pub struct Stop {
    pub cause: Cause,
    /// The features that the client was using there.
    pub uses: Vec<Feature>,
    /// The ids of the clients in question.
    pub clients: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Cause {
    /// The library handed the application an error. `doing` completes "... failed".
    ClientError {
        doing: String,
        error: ClientError,
    },
    /// `state` says what had not happened, as in "member first had read 0 of 60 records".
    Deadline {
        waited: Duration,
        state: String,
        last_error: Option<ClientError>,
    },
    /// The wire showed that waiting for the deadline could not help.
    Repeating {
        state: String,
    },
    Crash(String),
    /// A client that had to be turned away for this flaw was not.
    GotIn(Flaw),
    /// The client said or did something that the step can tell is wrong. A whole sentence, as are those below.
    Wrong(String),
    /// What the library told the application is not what the broker holds. `what` is such as `a partition's offsets`.
    Misreported {
        what: &'static str,
        sentence: String,
    },
    /// The client sent no request that a fault could take.
    NotSent(String),
    LibraryLacks(String),
    BrokerLacks(String),
    Harness(String),
}

impl Stop {
    /// The error, where the library handed one to the application. The driver's own errors are not such.
    pub fn client_error(&self) -> Option<&ClientError> {
        match &self.cause {
            Cause::ClientError { error, .. } if error.kind == ErrorKind::Client => Some(error),
            _ => None,
        }
    }
}

impl From<Cause> for Stop {
    fn from(cause: Cause) -> Self {
        Self { cause, uses: Vec::new(), clients: Vec::new() }
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Cause::Harness(format!("{error:#}")).into()
    }
}

/// What the application saw, as a sentence.
impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::ClientError { doing, error } => write!(f, "{doing} failed with {}.", quoted(&error.to_string())),
            Self::Deadline { waited, state, last_error } => {
                write!(f, "After {} s, {state}", waited.as_secs_f64().round().max(1.0))?;
                match last_error {
                    Some(error) => write!(f, "; the last error was {}.", quoted(&error.to_string())),
                    None => f.write_str(", and the application was given no error."),
                }
            }
            Self::Repeating { state } => write!(f, "The client kept repeating a refused request, and {state}."),
            Self::GotIn(flaw) => write!(f, "The client got in with {}.", flaw.in_words()),
            Self::Crash(what) => write!(f, "The client crashed or hung: {what}."),
            Self::Wrong(sentence)
            | Self::Misreported { sentence, .. }
            | Self::NotSent(sentence)
            | Self::LibraryLacks(sentence)
            | Self::BrokerLacks(sentence)
            | Self::Harness(sentence) => f.write_str(sentence),
        }
    }
}

/// Someone else's words, on one line and short enough for a sentence.
pub fn quoted(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("\"{}\"", console::truncate_str(line.trim_end_matches('.'), 240, "…"))
}
