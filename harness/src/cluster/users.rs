//! Gives a new cluster its SCRAM users and its access list.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use kafka_protocol::messages::alter_user_scram_credentials_request::ScramCredentialUpsertion;
use kafka_protocol::messages::create_acls_request::AclCreation;
use kafka_protocol::messages::{AlterUserScramCredentialsRequest, CreateAclsRequest};
use kafka_protocol::protocol::StrBytes;
use serde_json::json;

use super::ClusterSpec;
use super::zookeeper::ZooKeeper;
use crate::credentials::Keyring;
use crate::credentials::scram::{Credential, ITERATIONS};
use crate::model::kafka::names::error_name;
use crate::model::security::{CLIENT, Grant, Mechanism, STRANGER};
use crate::wire::observer::Observer;

const LITERAL_PATTERN: i8 = 3;
const ALLOW: i8 = 3;

fn scram_mechanisms(spec: &ClusterSpec) -> Vec<Mechanism> {
    let used = |mechanism: &Mechanism| spec.security.iter().any(|mode| mode.sasl == Some(*mechanism));
    [Mechanism::Scram256, Mechanism::Scram512].into_iter().filter(used).collect()
}

fn grants(spec: &ClusterSpec) -> Vec<Grant> {
    let known =
        spec.acls.clone().map(|all| if spec.version.at_least(&[0, 11]) { all } else { all.before_transactions() });
    known.map(|rights| rights.grants()).unwrap_or_default()
}

pub fn are_needed(spec: &ClusterSpec) -> bool {
    spec.acls.is_some() || !scram_mechanisms(spec).is_empty()
}

/// Before the brokers start, as they read all of it then.
pub async fn store(zookeeper: &mut ZooKeeper, spec: &ClusterSpec, keyring: &Keyring) -> Result<()> {
    let mut credentials = BTreeMap::new();
    for mechanism in scram_mechanisms(spec) {
        credentials.insert(mechanism.wire_name(), Credential::new(mechanism, keyring.password())?.stored()?);
    }
    for path in ["/config", "/config/users", "/kafka-acl"] {
        zookeeper.create(path, b"").await?;
    }
    let user = json!({ "version": 1, "config": credentials }).to_string();
    for name in [CLIENT, STRANGER] {
        zookeeper.create(&format!("/config/users/{name}"), user.as_bytes()).await?;
    }

    let mut lists: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for Grant { principal, resource, operation } in grants(spec) {
        let operation = format!("{operation:?}");
        let entry = json!({ "principal": principal, "permissionType": "Allow", "operation": operation, "host": "*" });
        lists.entry(resource).or_default().push(entry);
    }
    for (resource, entries) in lists {
        let (kind, list) = (format!("/kafka-acl/{resource:?}"), json!({ "version": 1, "acls": entries }).to_string());
        zookeeper.create(&kind, b"").await?;
        zookeeper.create(&format!("{kind}/{}", resource.every()), list.as_bytes()).await?;
    }
    Ok(())
}

/// Under KRaft. A node that knows a topic which was created after this knows all of this too.
pub async fn register(observer: &Observer, spec: &ClusterSpec, keyring: &Keyring) -> Result<()> {
    let mut codes = Vec::new();
    // One request may name a user only once.
    for mechanism in scram_mechanisms(spec) {
        let credential = Credential::new(mechanism, keyring.password())?;
        let upsertion = ScramCredentialUpsertion::default()
            .with_mechanism(if mechanism == Mechanism::Scram256 { 1 } else { 2 })
            .with_iterations(ITERATIONS)
            .with_salt(credential.salt.into())
            .with_salted_password(credential.salted_password.into());
        let users = [CLIENT, STRANGER].map(|name| upsertion.clone().with_name(StrBytes::from_static_str(name)));
        let request = AlterUserScramCredentialsRequest::default().with_upsertions(users.into());
        codes.extend(observer.ask_any(&request).await?.results.iter().map(|result| result.error_code));
    }
    let creation = |grant: Grant| {
        AclCreation::default()
            .with_resource_type(grant.resource as i8)
            .with_resource_name(StrBytes::from_static_str(grant.resource.every()))
            .with_resource_pattern_type(LITERAL_PATTERN)
            .with_principal(StrBytes::from_string(grant.principal))
            .with_host(StrBytes::from_static_str("*"))
            .with_operation(grant.operation as i8)
            .with_permission_type(ALLOW)
    };
    if spec.acls.is_some() {
        let request = CreateAclsRequest::default().with_creations(grants(spec).into_iter().map(creation).collect());
        codes.extend(observer.ask_any(&request).await?.results.iter().map(|result| result.error_code));
    }
    let refusal = codes.into_iter().find(|code| *code != 0).unwrap_or_default();
    ensure!(refusal == 0, "it refused the run's users or their rights with {}", error_name(refusal));
    Ok(())
}
