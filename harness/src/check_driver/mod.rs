//! Whether a driver keeps to `docs/driver-protocol.md`, judged by what a real broker holds afterwards.

mod consuming;
mod general;
mod producing;
mod trial;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::future::LocalBoxFuture;

use crate::client::driver::process::Driver;
use crate::client::install::Installed;
use crate::cluster::Cluster;
use crate::machine::Machine;
use crate::model::kafka::Feature;
use crate::model::security::SecurityMode;
use trial::{Breach, RuleTrial};

struct Rule {
    says: &'static str,
    needs: &'static [Feature],
    check: for<'a> fn(&'a RuleTrial<'a>) -> LocalBoxFuture<'a, Result<()>>,
}

macro_rules! rules {
    ($($check:path, [$($need:ident),*], $says:literal;)*) => {
        &[$(Rule { says: $says, needs: &[$(Feature::$need),*], check: |trial| Box::pin($check(trial)) }),*]
    };
}

const RULES: &[Rule] = rules! {
    general::hello, [], "hello names the library, its version and known features";
    general::ping, [], "ping is answered, and unknown fields are ignored";
    general::unknown_verb, [], "an unknown verb is `unsupported`";
    producing::recipes, [Produce], "send writes each recipe's bytes to its partition, and reports where";
    producing::client_id, [Produce], "a producer has the client id that it was given";
    producing::in_order, [Produce], "one client's requests are carried out in order";
    producing::side_by_side, [Produce], "a client that waits holds up no other";
    producing::refusal, [Produce], "a refused record gets the library's error, and the next one still goes";
    producing::headers, [Produce, Headers], "send writes headers";
    producing::timestamps, [Produce, Timestamps], "send writes timestamps";
    producing::codecs, [Produce], "settings reach the library: each codec is written";
    producing::transactions, [Produce, Transactions], "begin and end commit or abort a transaction";
    consuming::records, [Consume], "records events hold all that was delivered, in order, at most 5,000 a line";
    consuming::headers, [Consume, Headers], "records events hold headers";
    consuming::timestamps, [Consume, Timestamps], "records events hold timestamps";
    consuming::assignment, [Consume, Assignment], "an assignment event holds all that the member owns";
    consuming::commit, [Consume], "commit stores the offset that it was given";
    consuming::commit_each_poll, [Consume], "commit_each_poll commits what was delivered";
    consuming::seek, [Consume, Seek], "after seek, records come from the new position";
    consuming::stall, [Consume, Stall], "stall holds records back, and then lets them come";
    consuming::pause, [Consume, Pause], "so does stall with pause";
    consuming::close, [Consume], "a member has its client id, and close leaves the group and ends its events";
    general::exit, [], "it exits when its input closes";
};

#[derive(Debug, PartialEq, Eq)]
pub enum RuleResult {
    Kept,
    Broken(String),
    /// The driver does not claim this feature.
    Skipped(Feature),
}

pub struct DriverUnderTest<'a> {
    pub machine: &'a Arc<Machine>,
    pub installed: &'a Installed,
    /// Whose table translates the settings; empty for a user's own driver.
    pub library: &'a str,
    pub api: Option<&'a str>,
    /// For each thing that a rule waits for.
    pub deadline: Duration,
}

/// Tries each rule in turn, starting the driver again if one has cost it its life. An error is the harness's own.
pub async fn check(
    subject: &DriverUnderTest<'_>,
    mut driver: Arc<Driver>,
    cluster: &Cluster,
    mut report: impl FnMut(&str, RuleResult),
) -> Result<()> {
    for (number, rule) in RULES.iter().enumerate() {
        if let Some(lacking) = rule.needs.iter().find(|need| !driver.hello().has(**need)) {
            report(rule.says, RuleResult::Skipped(*lacking));
            continue;
        }
        if driver.retired().is_some() {
            driver = Driver::start(subject.machine, subject.installed, &[]).await?;
        }
        driver.reach(&cluster.bootstrap(SecurityMode::PLAINTEXT)).await?;
        let trial = RuleTrial::new(subject, &driver, cluster, format!("check{number:02}")).await?;
        let finding = match (rule.check)(&trial).await {
            Ok(()) => RuleResult::Kept,
            Err(error) => RuleResult::Broken(error.downcast::<Breach>()?.0),
        };
        // A client that a broken rule left behind must not trouble the next.
        if finding != RuleResult::Kept || trial.close_all().await.is_err() {
            driver.kill().await;
        }
        report(rule.says, finding);
    }
    Ok(())
}
