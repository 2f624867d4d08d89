//! Which client each producer and member was, so that a diagnosis can name the one that it is about.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Ctx, OpenClients};
use crate::client::driver::process::Driver;
use crate::judge::verdict::{Cause, Participant, Stop};
use crate::model::scenario::Step;
use crate::plan::{Cell, Client};

impl OpenClients {
    /// The producers and members of the steps that began.
    pub fn participants(&self, ctx: Ctx<'_>, steps: usize) -> Vec<Participant> {
        let mut roles: BTreeMap<&str, Option<&str>> = BTreeMap::new();
        for step in ctx.script.steps.iter().take(steps) {
            for (name, role) in step.clients() {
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
            let client = ctx.client_in(role);
            let version = self.drivers.get(&client.request).map_or("", |driver| &driver.hello().version);
            let resolved = self.settings.get(name).cloned().unwrap_or_default();
            Participant {
                name: name.to_owned(),
                client_id: ctx.names.of(name),
                client: format!("{} {version}", client.name).trim_end().to_owned(),
                role: role.map(str::to_owned),
                properties: resolved.properties,
                native: resolved.native,
                process: self
                    .driver_of(ctx, name, role)
                    .map(|driver| self.process_name(ctx.cell, driver))
                    .unwrap_or_default(),
            }
        };
        roles.into_iter().map(participant).collect()
    }

    fn driver_of(&self, ctx: Ctx<'_>, name: &str, role: Option<&str>) -> Option<&Arc<Driver>> {
        let open = self.open.iter().find(|handle| handle.name == name);
        open.map(|handle| &handle.driver).or_else(|| self.drivers.get(&ctx.client_in(role).request))
    }

    /// The `source` of the lines that a process logs without naming a client.
    pub fn process_name(&self, cell: &Cell, driver: &Arc<Driver>) -> String {
        let hosts = |client: &Client| self.drivers.get(&client.request).is_some_and(|own| Arc::ptr_eq(own, driver));
        match cell.roles.iter().find(|(_, client)| hosts(client)) {
            Some((role, _)) if !hosts(&cell.client) => format!("process of {role}"),
            _ => "process".to_owned(),
        }
    }

    /// The ids of the clients in question, for a stop that was raised where they were not known.
    pub fn suspects(&self, ctx: Ctx<'_>, stop: &Stop, all: &[Participant], steps: usize) -> Vec<String> {
        let last_step = ctx.script.steps.get(steps.wrapping_sub(1)).map(Step::clients).unwrap_or_default();
        let suspect = |one: &&Participant| match stop.cause {
            Cause::Crash(_) => {
                self.driver_of(ctx, &one.name, one.role.as_deref()).is_some_and(|driver| driver.retired().is_some())
            }
            Cause::Wrong(_) | Cause::LibraryLacks(_) => last_step.iter().any(|(name, _)| *name == one.name),
            _ => false,
        };
        all.iter().filter(suspect).map(|one| one.client_id.clone()).collect()
    }
}
