//! What the steps do besides when the client is an application.

use std::time::Duration;

use anyhow::Result;

use super::{Done, Stage};
use crate::application;
use crate::history::{Matching, Outcome};
use crate::verdict::Cause;
use crate::wire::observer::TopicPartition;

/// A new leader may for a moment show less than the old one served.
const LOG_LAG_MS: f64 = 3000.0;
const LOOK_EVERY: Duration = Duration::from_millis(100);

impl Stage<'_> {
    pub(super) fn is_application(&self) -> bool {
        self.cell.client.application().is_some()
    }

    /// Ends the attempt if the scenario asks more than an application can do. Otherwise records become plain text.
    pub(super) fn fit_application(&self) -> Done {
        let mut players = std::iter::once(&self.cell.client).chain(self.cell.roles.values());
        let Some(application) = players.find_map(|client| client.application()) else { return Ok(()) };
        if let Some(what) = application::beyond(self.script) {
            return Err(Cause::LibraryLacks(format!("An application cannot {what}, which the scenario needs.")).into());
        }
        self.board.state().envelope = Some(application.record.clone());
        Ok(())
    }

    /// Returns when a client has reported something, or soon anyway.
    pub(super) async fn news(&self) -> Result<()> {
        self.board.news().await;
        self.locate_deliveries().await
    }

    async fn locate_deliveries(&self) -> Result<()> {
        if self.board.state().history.unlocated.is_empty() {
            return Ok(());
        }
        // Each look reads the logs, so let some gather.
        tokio::time::sleep(LOOK_EVERY).await;
        let asked_ms = self.board.now_ms();
        self.read_logs(&self.all_topics()).await?;
        let strayed = self.board.state().history.locate(asked_ms - LOG_LAG_MS);
        if strayed {
            self.board.raise(
                Cause::Wrong("The application put out a record that the broker does not hold.".to_owned()).into(),
            );
        }
        Ok(())
    }

    pub(super) async fn locate_last_deliveries(&self) -> Result<()> {
        while !self.board.state().history.unlocated.is_empty() {
            self.locate_deliveries().await?;
        }
        Ok(())
    }

    /// Its word that it took a record does not show that it reached the broker.
    pub(super) async fn await_first_record(&self, topic: &str) -> Result<()> {
        let place = TopicPartition { topic: topic.to_owned(), partition: 0 };
        while self.is_application() && self.observer().offsets(&place).await?.is_empty() {
            tokio::time::sleep(LOOK_EVERY).await;
        }
        Ok(())
    }

    pub(super) async fn application_has_joined(&self, group: &str) -> Result<bool> {
        Ok(self.is_application() && !self.observer().group(group).await?.members.is_empty())
    }

    /// An application takes a record long before Kafka has it, and may store another twice meanwhile.
    pub(super) async fn await_stored(&self) -> Done {
        while self.is_application() {
            self.read_logs(&self.all_topics()).await?;
            let (taken, missing) = {
                let history = &self.board.state().history;
                let matching = Matching::of(history);
                let taken: Vec<_> = (history.sends.iter().zip(&matching.copies))
                    .filter(|(send, _)| send.producer.is_some() && matches!(send.outcome, Outcome::Acknowledged { .. }))
                    .filter(|(send, _)| !history.sheds_records(&send.topic))
                    .collect();
                // One that was altered will never come, and the checks say so.
                let missing = taken.iter().filter(|(_, copies)| copies.is_empty() && matching.strangers.is_empty());
                (taken.len(), missing.count())
            };
            if missing == 0 {
                break;
            }
            let state = format!("{missing} of {taken} records that the application took were not in the log");
            self.board.await_clients(self.producers.values(), state);
            tokio::time::sleep(LOOK_EVERY).await;
        }
        Ok(())
    }
}
