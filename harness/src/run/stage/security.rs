//! Steps that are about security: being turned away, renewing a login, and meeting the broker's own TLS stack.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;

use super::actors::{Access, Actor, Casting};
use super::{Done, Stage};
use crate::cluster::recipe::security::lack;
use crate::driver::protocol::{Blob, ErrorKind, RecordRecipe, Request, Security};
use crate::feature::Feature;
use crate::security::Flaw;
use crate::settings::{Properties, Role};
use crate::spec::scenario::Step;
use crate::verdict::{Cause, Stop, is_denial, is_login, is_refused_login};
use crate::wire::names::api;
use crate::wire::observer::TopicSpec;
use crate::wire::trace::{Exchange, Outcome};

const POLL: Duration = Duration::from_millis(50);
const TRANSACTIONAL_ID: &str = "transactional.id";

/// Some libraries report a refusal only when a record times out, which by default takes minutes.
const IMPATIENT: [(&str, &str); 4] =
    [("linger.ms", "5"), ("max.block.ms", "6000"), ("request.timeout.ms", "5000"), ("delivery.timeout.ms", "6000")];

/// A client that was cut off this often, and never renewed its login, is not merely late with it.
const CUTS_THAT_TELL: usize = 3;

impl Stage<'_> {
    pub(super) fn check_security(&self) -> Done {
        let spec = &self.site.spec;
        if let Some(lack) = lack(&spec.version, spec.metadata, self.cell.security) {
            return Err(Cause::BrokerLacks(format!("{lack}.")).into());
        }
        let renews = self.site.api_versions.get(&api::SASL_AUTHENTICATE).is_some_and(|(_, highest)| *highest >= 1);
        if !renews && self.script.steps.iter().any(|step| matches!(step, Step::Reauthenticated(_))) {
            return Err(
                Cause::BrokerLacks("This broker has no re-authentication, which the scenario needs.".into()).into()
            );
        }
        Ok(())
    }

    pub(super) fn credentials(&self, flaw: Option<Flaw>) -> Option<Security> {
        let keyring = self.site.cluster.keyring()?;
        let mut security = keyring.client(self.cell.security, flaw)?;
        if self.script.requires.contains(&Feature::EncryptedKey) {
            keyring.encrypt_key(&mut security);
        }
        Some(security)
    }

    /// A topic that the history does not know, for a client whose records are not judged.
    async fn side_topic(&self, name: &str) -> Result<String> {
        let (replicas, config) = (self.site.spec.nodes.min(3).into(), Properties::new());
        let topic = TopicSpec { name: self.named(name), partitions: 1, replicas, config };
        self.site.cluster.create_topics(std::slice::from_ref(&topic)).await?;
        Ok(topic.name)
    }

    async fn send_one(&mut self, casting: Casting<'_>, topic: String) -> Done {
        let (producer, properties) = self.cast(casting, Request::Producer).await?;
        self.board.await_clients([&producer], "the producer had reported no outcome for its record".into());
        if properties.contains_key(TRANSACTIONAL_ID) {
            producer.call("Beginning a transaction", Request::Begin).await?;
        }
        let value = Some(Blob { text: "knock".into(), ..Blob::default() });
        let records = vec![RecordRecipe { value, ..RecordRecipe::default() }];
        let reply = producer.call("Sending", Request::Send { topic, records }).await?;
        match reply.results.into_iter().find_map(|result| result.error) {
            Some(error) => Err(producer.failed("Sending", error)),
            None => Ok(()),
        }
    }

    /// Passes once a producer with this flaw was turned away for it, and has told the application.
    pub(super) async fn refused(&mut self, flaw: Flaw) -> Done {
        self.intruders += 1;
        let name = format!("intruder{}", self.intruders);
        let (cluster, mode, topic) = (&self.site.cluster, self.cell.security, self.side_topic(&name).await?);
        let door =
            flaw.is_in_the_handshake().then(|| cluster.side_door(mode, flaw == Flaw::WrongHostName)).transpose()?;
        let access = Access {
            bootstrap: door.as_ref().map_or_else(|| cluster.bootstrap(mode), |door| mode.address(door.port())),
            security: self.credentials(Some(flaw)),
            preferred: IMPATIENT.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
        };
        let mut settings = self.script.settings.producer.clone();
        settings.insert("acks".into(), "all".into());
        let casting =
            Casting { name: &name, role: None, kind: Role::Producer, settings, member: None, access: Some(access) };

        let (board, watch, client_id) = (self.board.clone(), self.watch.clone(), self.named(&name));
        let got_in = || Stop::from(Cause::GotIn(flaw));
        let tries = async {
            match self.send_one(casting, topic).await {
                Ok(()) => return Err(got_in()),
                Err(Stop { cause: Cause::ClientError { error, .. }, .. }) if error.kind == ErrorKind::Client => {
                    board.handed(&name, error, false);
                }
                Err(stop) => return Err(stop),
            }
            std::future::pending().await
        };
        let judges = async {
            loop {
                tokio::time::sleep(POLL).await;
                let trace = watch.trace();
                let own = || trace.exchanges.iter().filter(|exchange| exchange.client_id == client_id);
                let served =
                    |exchange: &Exchange| exchange.key == api::METADATA && exchange.outcome == Outcome::Answered;
                if flaw != Flaw::NoWriteRight && own().any(served) {
                    return Err(got_in());
                }
                let turned_away = match flaw {
                    Flaw::WrongPassword => own().any(is_refused_login),
                    // The broker refuses a token in the body of its answer, at which a client may hang up.
                    Flaw::ExpiredToken => own().any(|exchange| {
                        is_login(exchange) && matches!(exchange.outcome, Outcome::Answered | Outcome::ClosedByBroker)
                    }),
                    Flaw::NoWriteRight => own().any(is_denial),
                    _ => door.as_ref().is_some_and(|door| door.connections_ended() > 0),
                };
                let mut state = board.state();
                if turned_away && state.history.errors.iter().any(|handed| handed.client == name) {
                    return Ok(());
                }
                if let Some(awaited) = &mut state.awaited {
                    let what =
                        if turned_away { "was turned away but had not said so" } else { "had not been turned away" };
                    awaited.state = format!("the client with {} {what}", flaw.in_words());
                }
            }
        };
        tokio::select! {
            done = tries => done,
            done = judges => done,
        }
    }

    /// Waits until every running client has logged in again on a connection that it already had.
    pub(super) async fn reauthenticated(&mut self) -> Done {
        let clients: Vec<Actor> =
            self.producers.values().chain(self.members.values().map(|member| &member.actor)).cloned().collect();
        loop {
            let trace = self.watch.trace();
            let mut waiting = Vec::new();
            for client in &clients {
                let own = || trace.exchanges.iter().filter(|exchange| exchange.client_id == client.client_id);
                if has_renewed(own()) {
                    continue;
                }
                let cut =
                    |exchange: &&Exchange| exchange.outcome == Outcome::ClosedByBroker && exchange.queued_behind == 0;
                if own().filter(cut).count() >= CUTS_THAT_TELL {
                    let sentence = "The library does not re-authenticate: the broker closes its connection each time that its session expires.";
                    return Err(Cause::LibraryLacks(sentence.into()).into());
                }
                waiting.push(client);
            }
            let Some(first) = waiting.first() else { return Ok(()) };
            self.board.await_clients([*first], format!("{} had not re-authenticated", first.name));
            tokio::time::sleep(POLL * 4).await;
        }
    }

    /// The scenario's clients shook hands with the tap. One more of each kind now gets an address at which it meets the
    /// broker itself; only through that can it learn the addresses at which the tap sees it.
    pub(super) async fn meet_the_brokers_tls(&mut self) -> Done {
        self.watch.heal();
        let topic = self.side_topic("handshake").await?;
        let door = self.site.cluster.side_door(self.cell.security, false)?;
        for (kind, (mut settings, resolved)) in std::mem::take(&mut self.first_of_each_kind) {
            if resolved.contains_key(TRANSACTIONAL_ID) {
                settings.insert(TRANSACTIONAL_ID.into(), "{cell}{member}".into());
            }
            let (name, preferred) = match kind {
                Role::Producer => ("handshake-producer", self.script.prefer.producer.clone()),
                Role::Consumer => ("handshake-consumer", self.script.prefer.consumer.clone()),
            };
            let bootstrap = self.cell.security.address(door.port());
            let access = Some(Access { bootstrap, security: self.credentials(None), preferred });
            let casting = Casting { name, role: None, kind, settings, member: None, access };
            let (watch, client_id) = (self.watch.clone(), self.named(name));
            let is_through = || watch.totals().iter().any(|used| used.client_id == client_id);
            if kind == Role::Producer {
                self.send_one(casting, topic.clone())
                    .await
                    .or_else(|stop| if is_through() { Ok(()) } else { Err(stop) })?;
                self.await_first_record(&topic).await?;
                continue;
            }
            let subscribe = |connection| Request::Consumer {
                connection,
                group: topic.clone(),
                topics: vec![topic.clone()],
                commit_each_poll: false,
            };
            let (consumer, _) = self.cast(casting, subscribe).await?;
            self.board.await_clients([&consumer], "the consumer had not got past its first connection".into());
            while !is_through() && !self.application_has_joined(&topic).await? {
                tokio::time::sleep(POLL).await;
            }
        }
        Ok(())
    }
}

/// Whether one connection saw a second handshake, and then an answer to an ordinary request.
fn has_renewed<'a>(exchanges: impl Iterator<Item = &'a Exchange>) -> bool {
    let mut handshakes: HashMap<u64, u32> = HashMap::new();
    exchanges.filter(|exchange| exchange.outcome == Outcome::Answered).any(|exchange| {
        let count = handshakes.entry(exchange.connection).or_default();
        *count += u32::from(exchange.key == api::SASL_HANDSHAKE && exchange.version > 0);
        *count > 1 && exchange.key != api::SASL_HANDSHAKE && !is_login(exchange)
    })
}
