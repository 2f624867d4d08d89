//! Which client played each producer and member, so that a diagnosis can name the one that it is about.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Stage;
use crate::driver::process::Driver;
use crate::plan::Client;
use crate::spec::scenario::{DEFAULT_PRODUCER, Step};
use crate::verdict::{Cause, Participant, Stop};

/// The producers or members that a step creates or writes with, each with its role.
fn named_by(step: &Step) -> Vec<(&str, Option<&str>)> {
    let (name, role) = match step {
        Step::Join(join) => return join.names().map(|name| (name.as_str(), join.role.as_deref())).collect(),
        Step::Produce(write) => (write.producer.as_deref(), write.role.as_deref()),
        Step::Traffic(traffic) if traffic.producer.is_some() || traffic.role.is_some() => {
            (traffic.producer.as_deref(), traffic.role.as_deref())
        }
        _ => return Vec::new(),
    };
    vec![(name.or(role).unwrap_or(DEFAULT_PRODUCER), role)]
}

impl Stage<'_> {
    /// Those of the steps that began.
    pub(super) fn participants(&self, steps: usize) -> Vec<Participant> {
        let mut roles: BTreeMap<&str, Option<&str>> = BTreeMap::new();
        for step in self.script.steps.iter().take(steps) {
            for (name, role) in named_by(step) {
                // A producer is created once, while a member that joins again can be another client.
                if matches!(step, Step::Join(_)) || !roles.contains_key(name) {
                    roles.insert(name, role);
                }
            }
        }
        for name in self.settings.keys() {
            roles.entry(name).or_default();
        }
        let participant = |(name, role): (&str, Option<&str>)| {
            let client = self.client_in(role);
            let version = self.drivers.get(&client.request).map_or("", |driver| &driver.hello().version);
            let resolved = self.settings.get(name).cloned().unwrap_or_default();
            Participant {
                name: name.to_owned(),
                client_id: self.named(name),
                client: format!("{} {version}", client.name).trim_end().to_owned(),
                role: role.map(str::to_owned),
                properties: resolved.properties,
                native: resolved.native,
                process: self.driver_of(name, role).map(|driver| self.process_name(driver)).unwrap_or_default(),
            }
        };
        roles.into_iter().map(participant).collect()
    }

    fn client_in(&self, role: Option<&str>) -> &Client {
        role.and_then(|role| self.cell.roles.get(role)).unwrap_or(&self.cell.client)
    }

    fn driver_of(&self, name: &str, role: Option<&str>) -> Option<&Arc<Driver>> {
        let open = self.open.iter().find(|actor| actor.name == name);
        open.map(|actor| &actor.driver).or_else(|| self.drivers.get(&self.client_in(role).request))
    }

    /// The `source` of the lines that a process logs without naming a client.
    pub(super) fn process_name(&self, driver: &Arc<Driver>) -> String {
        let hosts = |client: &Client| self.drivers.get(&client.request).is_some_and(|own| Arc::ptr_eq(own, driver));
        match self.cell.roles.iter().find(|(_, client)| hosts(client)) {
            Some((role, _)) if !hosts(&self.cell.client) => format!("process of {role}"),
            _ => "process".to_owned(),
        }
    }

    /// The ids of the clients in question, for a stop that was raised where they were not known.
    pub(super) fn suspects(&self, stop: &Stop, participants: &[Participant], steps: usize) -> Vec<String> {
        let last_step = self.script.steps.get(steps.wrapping_sub(1)).map(named_by).unwrap_or_default();
        let suspect = |one: &&Participant| match stop.cause {
            Cause::Crash(_) => {
                self.driver_of(&one.name, one.role.as_deref()).is_some_and(|driver| driver.retired().is_some())
            }
            Cause::Wrong(_) | Cause::LibraryLacks(_) => last_step.iter().any(|(name, _)| *name == one.name),
            _ => false,
        };
        participants.iter().filter(suspect).map(|one| one.client_id.clone()).collect()
    }
}
