//! The clients that a scenario creates, and the processes that host them.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;

use super::board::Speaker;
use super::{Done, Stage};
use crate::driver::process::{CallError, Driver, Retired};
use crate::driver::protocol::{ClientError, Connection, ErrorKind, Event, Reply, Request, Security};
use crate::feature::Feature;
use crate::history::dropped::asked_for;
use crate::plan::Client;
use crate::settings::{Layers, Offer, Properties, Resolved, Role};
use crate::spec::scenario::Step;
use crate::verdict::{Cause, Stop};

const TIME_TO_CLOSE: Duration = Duration::from_secs(5);

/// A producer or a member.
#[derive(Clone)]
pub struct Actor {
    /// As the scenario calls it.
    pub name: String,
    pub client_id: String,
    pub driver: Arc<Driver>,
    pub uses: Vec<Feature>,
}

/// What a step asks of a new client.
pub struct Casting<'a> {
    pub name: &'a str,
    pub role: Option<&'a str>,
    pub kind: Role,
    /// What the step depends on, with the scenario's own settings.
    pub settings: Properties,
    /// Its index in the history, for a member.
    pub member: Option<usize>,
    pub access: Option<Access>,
}

/// How a client connects that is only there to try the door. No error of its own ends the scenario.
pub struct Access {
    pub bootstrap: String,
    pub security: Option<Security>,
    /// In place of the scenario's.
    pub preferred: Properties,
}

impl Actor {
    pub fn failed(&self, doing: &str, error: ClientError) -> Stop {
        let cause = Cause::ClientError { doing: doing.to_owned(), error };
        Stop { cause, uses: self.uses.clone(), clients: vec![self.client_id.clone()] }
    }

    /// `doing` completes "... failed".
    pub async fn call(&self, doing: &str, request: Request) -> Result<Reply, Stop> {
        self.driver.call(&self.client_id, request).await.map_err(|error| match error {
            CallError::Refused(error) => self.failed(doing, error),
            CallError::Retired(retired) => retirement(retired),
        })
    }
}

pub fn retirement(retired: Retired) -> Stop {
    match &retired {
        // No library sends itself SIGKILL; the kernel does when memory runs out.
        Retired::Exited(status) if status.contains("SIGKILL") => {
            Cause::Harness(format!("Something killed the client from outside: {retired}."))
        }
        Retired::Exited(_) | Retired::Unresponsive | Retired::Flooded => Cause::Crash(retired.to_string()),
        Retired::Protocol(_) | Retired::Killed => Cause::Harness(format!("The client's driver failed: {retired}.")),
    }
    .into()
}

impl<'a> Stage<'a> {
    fn player(&self, role: Option<&str>) -> &'a Client {
        role.and_then(|role| self.cell.roles.get(role)).unwrap_or(&self.cell.client)
    }

    /// The process for this attempt's clients of one library.
    async fn driver(&mut self, client: &Client) -> Result<Arc<Driver>, Stop> {
        if let Some(driver) = self.drivers.get(&client.request) {
            return Ok(driver.clone());
        }
        let driver = self.process(client, !self.conditions.alone).await?;
        self.drivers.insert(client.request.clone(), driver.clone());
        Ok(driver)
    }

    async fn process(&self, client: &Client, shared: bool) -> Result<Arc<Driver>, Stop> {
        let clients = &self.runner.clients;
        let driver = if shared { clients.shared(client).await? } else { clients.own(client).await? };
        driver.reach(&self.site.cluster.addresses(self.cell.security)).await?;
        self.board.state().processes.push((driver.clone(), shared));
        Ok(driver)
    }

    /// Ends the attempt before it begins if a library has said that it cannot do what a step will ask of it.
    pub(super) async fn check_libraries(&mut self) -> Done {
        let role_of = |member: &String| {
            let mut joins =
                self.script.steps.iter().filter_map(|step| if let Step::Join(join) = step { Some(join) } else { None });
            joins.find(|join| join.names().any(|name| name == member)).and_then(|join| join.role.as_deref())
        };
        let needs: Vec<_> = (self.script.steps.iter())
            .filter_map(|step| match step {
                Step::Produce(write) if write.transaction.is_some() => {
                    Some((write.role.as_deref(), Feature::Transactions))
                }
                Step::Produce(write) => Some((write.role.as_deref(), Feature::Produce)),
                Step::Traffic(traffic) if traffic.producer.is_some() || traffic.role.is_some() => {
                    Some((traffic.role.as_deref(), Feature::Produce))
                }
                Step::Join(join) => Some((join.role.as_deref(), Feature::Consume)),
                Step::Seek(seek) => Some((role_of(&seek.member), Feature::Seek)),
                Step::Rewind(rewind) => Some((
                    role_of(&rewind.member),
                    if rewind.only_assigned { Feature::Assignment } else { Feature::Seek },
                )),
                Step::StallMember(stall) => {
                    Some((role_of(&stall.member), if stall.pause { Feature::Pause } else { Feature::Stall }))
                }
                _ => None,
            })
            .collect();
        for (role, verb) in needs {
            let client = self.player(role);
            let driver = self.driver(client).await?;
            let hello = driver.hello();
            let mut needed = self.script.requires.iter().copied().chain(self.cell.security.features()).chain([verb]);
            if let Some(feature) = needed.find(|feature| !hello.has(*feature)) {
                return Err(Cause::LibraryLacks(format!(
                    "{} {} has no {}.",
                    client.request.library,
                    hello.version,
                    feature.in_words()
                ))
                .into());
            }
        }
        Ok(())
    }

    /// Keeps a client's settings for the report, and ends the attempt if one that matters cannot be expressed.
    fn record_settings(&mut self, name: &str, library: &str, resolved: &Resolved) -> Done {
        self.settings.insert(name.to_owned(), resolved.clone());
        if resolved.inexpressible.is_empty() {
            return Ok(());
        }
        Err(Cause::LibraryLacks(format!("{library} has no way to set {}.", resolved.inexpressible.join(" or "))).into())
    }

    /// Creates a client, and returns it with the properties that it got.
    pub(super) async fn cast(
        &mut self,
        casting: Casting<'_>,
        request: impl Fn(Connection) -> Request,
    ) -> Result<(Actor, Properties), Stop> {
        self.board.await_harness();
        let client = self.player(casting.role);
        let harmed = |step: &Step| matches!(step, Step::KillMember(step) | Step::FreezeMember(step) if step.member == casting.name);
        let driver = if self.script.steps.iter().any(harmed) {
            self.process(client, false).await?
        } else {
            self.driver(client).await?
        };
        let (preferred, doing) = match casting.kind {
            Role::Producer => (&self.script.prefer.producer, "Creating the producer"),
            Role::Consumer => (&self.script.prefer.consumer, "Creating the consumer"),
        };
        let (bootstrap, security, preferred) = match &casting.access {
            Some(access) => {
                driver.reach(&access.bootstrap).await?;
                (access.bootstrap.clone(), access.security.clone(), &access.preferred)
            }
            None => (self.site.cluster.bootstrap(self.cell.security), self.credentials(None), preferred),
        };
        let tries_the_door = casting.access.is_some();
        let (config, prefix) = (self.cell.config_of(casting.role), self.prefix.clone());
        let layers = Layers { preferred, config, scenario: &casting.settings, member: casting.name, cell: &prefix };
        let mut offer = Offer::new(client.dialect(), casting.kind, layers);
        let library = format!("{} {}", client.request.library, driver.hello().version);
        loop {
            let resolved = offer.resolved();
            self.record_settings(casting.name, &library, &resolved)?;
            let actor = Actor {
                name: casting.name.to_owned(),
                client_id: self.named(casting.name),
                driver: driver.clone(),
                uses: asked_for(&resolved.properties),
            };
            let connection = Connection {
                bootstrap: bootstrap.clone(),
                settings: resolved.native,
                security: security.clone(),
                api: client.api.clone(),
            };
            let (board, member) = (self.board.clone(), casting.member);
            // The sink lives in the driver, and so must not hold the driver.
            let speaker = Speaker {
                name: actor.name.clone(),
                client_id: actor.client_id.clone(),
                uses: actor.uses.clone(),
                member,
            };
            let hear = move |event| match event {
                Event::Error { error, .. } if tries_the_door && error.kind != ErrorKind::Driver => {
                    board.handed(&speaker.name, error, false)
                }
                event => board.hear(&speaker, event),
            };
            driver.listen(&actor.client_id, Box::new(hear));
            self.open.retain(|open| open.client_id != actor.client_id);
            self.open.push(actor.clone());
            self.board.await_clients([&actor], format!("the library had not yet created {}", actor.name));
            let stop = match actor.call(doing, request(connection)).await {
                Err(stop) => stop,
                Ok(reply) => {
                    offer.note_ignored(reply.ignored);
                    let resolved = offer.resolved();
                    self.record_settings(casting.name, &library, &resolved)?;
                    if !tries_the_door && casting.role.is_none() {
                        let first = (casting.settings.clone(), resolved.properties.clone());
                        self.first_of_each_kind.entry(casting.kind).or_insert(first);
                    }
                    return Ok((actor, resolved.properties));
                }
            };
            let Cause::ClientError { error, .. } = &stop.cause else { return Err(stop) };
            if offer.withdraw(error) {
                continue;
            }
            // A library may refuse a value that stands for a feature it lacks. Only the scenario's values are excused.
            let lacking = asked_for(&casting.settings).into_iter().find(|feature| !driver.hello().has(*feature));
            return Err(match lacking.filter(|_| error.kind == ErrorKind::Client && client.application().is_none()) {
                Some(feature) => Cause::LibraryLacks(format!("{library} has no {}.", feature.in_words())).into(),
                None => stop,
            });
        }
    }

    /// Closes the clients that are left, in the background. A process in which one does not close gets no more cells.
    pub(super) fn dismiss(&mut self, suspect: bool) {
        let processes = std::mem::take(&mut self.board.state().processes);
        let mut open = std::mem::take(&mut self.open);
        for actor in &open {
            actor.driver.forget(&actor.client_id);
        }
        open.retain(|actor| processes.iter().any(|(driver, shared)| *shared && Arc::ptr_eq(driver, &actor.driver)));
        let runner = self.runner.clone();
        self.site.closing.spawn(async move {
            let close = async |actor: Actor| {
                // A client that hung may be spinning; no new cell should start beside it.
                if suspect {
                    runner.clients.withdraw(&actor.driver).await;
                }
                if tokio::time::timeout(TIME_TO_CLOSE, actor.call("Closing", Request::Close)).await.is_err() {
                    runner.clients.withdraw(&actor.driver).await;
                }
            };
            join_all(open.into_iter().map(close)).await;
        });
    }
}
