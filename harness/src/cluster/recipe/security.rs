//! The listener for each security mode, and the broker's settings for TLS, SASL and access control.

use std::collections::BTreeSet;

use super::has_named_listeners;
use crate::base::Version;
use crate::cluster::{ClusterSpec, Metadata};
use crate::credentials::{Keyring, kerberos};
use crate::model::security::{CLIENT, HOST, Mechanism, STRANGER, SecurityMode, Transport};
use crate::model::settings::Properties;

/// The name of the file, in the broker's working folder, that holds [`jaas_file`].
pub const JAAS_FILE: &str = "jaas.conf";

/// Why such a cluster can have no listener in this mode, as a sentence without its full stop.
pub fn lack(version: &Version, metadata: Metadata, mode: SecurityMode) -> Option<String> {
    let mechanism = mode.sasl?;
    let (since, with): (&[u32], _) = match mechanism {
        Mechanism::Scram256 | Mechanism::Scram512 if metadata == Metadata::Kraft => (&[3, 5], " under KRaft"),
        Mechanism::Scram256 | Mechanism::Scram512 => (&[0, 10, 2], ""),
        Mechanism::OAuthBearer => (&[2, 0], ""),
        Mechanism::Plain | Mechanism::Gssapi => return None,
    };
    let (name, first) = (mechanism.wire_name(), Version::new(since));
    (!version.at_least(since)).then(|| format!("This broker has no {name} login, which Kafka has{with} since {first}"))
}

/// Older releases accept some settings for one listener and ignore them, such as the demand for a client certificate.
fn sets_each_listener(version: &Version) -> bool {
    version.at_least(&[2])
}

/// A release that cannot have all modes on one cluster needs two. Whether this mode is on the second.
pub fn stands_apart(version: &Version, mode: SecurityMode) -> bool {
    (mode.transport == Transport::MutualTls && !sets_each_listener(version))
        || (mode.sasl == Some(Mechanism::Gssapi) && !has_named_listeners(version))
}

pub fn listener_name(mode: SecurityMode, named: bool) -> String {
    if named { mode.to_string().to_uppercase().replace(['-', '+'], "_") } else { mode.protocol().to_owned() }
}

fn mechanisms(spec: &ClusterSpec) -> BTreeSet<Mechanism> {
    spec.security.iter().filter_map(|mode| mode.sasl).collect()
}

/// For a node that runs `release`. The user's own settings win over these.
pub fn settings(spec: &ClusterSpec, release: &Version, keyring: &Keyring) -> Properties {
    let mut settings = Properties::new();
    let mut set = |name: &str, value: &str| settings.insert(name.to_owned(), value.to_owned());
    if spec.security.iter().any(|mode| mode.is_encrypted()) {
        for (store, file) in [("keystore", "broker.p12"), ("truststore", "ca.p12")] {
            set(&format!("ssl.{store}.type"), "PKCS12");
            set(&format!("ssl.{store}.location"), &keyring.file(file).to_string_lossy());
            set(&format!("ssl.{store}.password"), keyring.store_password());
        }
    }
    let mechanisms = mechanisms(spec);
    if !mechanisms.is_empty() {
        set("sasl.enabled.mechanisms", &Vec::from_iter(mechanisms.iter().map(|each| each.wire_name())).join(","));
    }
    if mechanisms.contains(&Mechanism::Gssapi) {
        set("sasl.kerberos.service.name", kerberos::SERVICE);
        // The default rule asks Java for the realm in a way that Java 17 denies to old releases.
        set("sasl.kerberos.principal.to.local.rules", "RULE:[1:$1]");
    }
    let each = sets_each_listener(&spec.version);
    for &mode in &spec.security {
        let own = format!("listener.name.{}.", listener_name(mode, true).to_lowercase());
        if mode.transport == Transport::MutualTls {
            set(&format!("{}ssl.client.auth", if each { &own } else { "" }), "required");
        }
        if let Some(mechanism) = mode.sasl.filter(|_| each) {
            let name = mechanism.wire_name();
            set(&format!("{own}sasl.enabled.mechanisms"), name);
            set(&format!("{own}{}.sasl.jaas.config", name.to_lowercase()), &login(mechanism, keyring));
        }
    }
    if spec.acls.is_some() {
        let authorizer = match spec.metadata {
            Metadata::Kraft => "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            Metadata::Zookeeper if release.at_least(&[2, 4]) => "kafka.security.authorizer.AclAuthorizer",
            Metadata::Zookeeper => "kafka.security.auth.SimpleAclAuthorizer",
        };
        set("authorizer.class.name", authorizer);
        // The brokers and the observer, which use plaintext.
        set("super.users", "User:ANONYMOUS");
    }
    settings
}

fn login(mechanism: Mechanism, keyring: &Keyring) -> String {
    let options = match mechanism {
        Mechanism::Plain => format!("user_{CLIENT}={0:?} user_{STRANGER}={0:?}", keyring.password()),
        Mechanism::Scram256 | Mechanism::Scram512 => String::new(),
        Mechanism::OAuthBearer => r#"unsecuredLoginStringClaim_sub="broker""#.to_owned(),
        // As it only accepts tickets, it never has to reach the KDC.
        Mechanism::Gssapi => format!(
            r#"useKeyTab=true storeKey=true isInitiator=false keyTab={:?} principal="{}/{}@{}""#,
            keyring.file(kerberos::BROKER_KEYTAB).to_string_lossy(),
            kerberos::SERVICE,
            HOST,
            kerberos::REALM
        ),
    };
    format!("{} required {options};", mechanism.login_module())
}

/// The logins of all listeners, where the release takes them from one file.
pub fn jaas_file(spec: &ClusterSpec, keyring: &Keyring) -> Option<String> {
    let logins: BTreeSet<_> = mechanisms(spec).into_iter().map(|mechanism| login(mechanism, keyring) + "\n").collect();
    (!logins.is_empty() && !sets_each_listener(&spec.version))
        .then(|| format!("KafkaServer {{\n{}}};\n", String::from_iter(logins)))
}

pub fn flags(spec: &ClusterSpec, keyring: &Keyring) -> Vec<String> {
    let mut flags = Vec::new();
    if jaas_file(spec, keyring).is_some() {
        flags.push(format!("-Djava.security.auth.login.config={JAAS_FILE}"));
        flags.push("-Dzookeeper.sasl.client=false".into());
    }
    if spec.uses_kerberos() {
        flags.push(format!("-Djava.security.krb5.conf={}", keyring.file(kerberos::CONFIG_FILE).display()));
    }
    flags
}
