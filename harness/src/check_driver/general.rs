//! Rules for every driver.

use anyhow::Result;
use serde_json::json;

use super::trial::{Breach, RuleTrial, require, same};
use crate::client::driver::process::CallError;
use crate::model::client::Retired;
use crate::model::client::protocol::ErrorKind;
use crate::model::kafka::Feature;

pub async fn hello(trial: &RuleTrial<'_>) -> Result<()> {
    let hello = trial.driver.hello();
    for (field, value) in [("library", &hello.library), ("version", &hello.version), ("runtime", &hello.runtime)] {
        require(!value.is_empty(), format!("`{field}` is missing"))?;
    }
    for feature in &hello.features {
        require(serde_json::from_value::<Feature>(json!(feature)).is_ok(), format!("`{feature}` is not a feature"))?;
    }
    require(hello.has(Feature::Produce) || hello.has(Feature::Consume), "it claims neither `produce` nor `consume`")
}

pub async fn ping(trial: &RuleTrial<'_>) -> Result<()> {
    let request = json!({"op": "ping", "from_a_later_release": {"list": [1, "é"]}});
    let reply = trial.within("no reply", trial.driver.call_raw("", &request)).await?;
    reply.map(drop).map_err(|error| Breach(format!("{error}")).into())
}

pub async fn unknown_verb(trial: &RuleTrial<'_>) -> Result<()> {
    let client = any_client(trial).await?;
    match trial.within("no reply", trial.driver.call_raw(&client, &json!({"op": "juggle"}))).await? {
        Ok(_) => require(false, "it answered `ok` to \"juggle\""),
        Err(CallError::Refused(error)) => same("the error's kind", error.kind, ErrorKind::Unsupported),
        Err(error) => require(false, error.to_string()),
    }
}

pub async fn exit(trial: &RuleTrial<'_>) -> Result<()> {
    any_client(trial).await?;
    trial.driver.hang_up();
    let reason = trial.within("it did not exit", trial.driver.retirement()).await?;
    require(matches!(reason, Retired::Exited(_)), format!("it did not exit: {reason}"))
}

async fn any_client(trial: &RuleTrial<'_>) -> Result<String> {
    if trial.driver.hello().has(Feature::Consume) { trial.consumer(false).await } else { trial.producer(&[]).await }
}
