//! A client's configuration.

use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;

use super::compat;
use super::protocol::Failure;
use super::request::{Connection, Security};

pub fn for_client(name: &str, connection: &Connection) -> Result<ClientConfig, Failure> {
    let mut config = ClientConfig::new();
    for (key, value) in &connection.settings {
        config.set(key, value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    }
    config.set("bootstrap.servers", &connection.bootstrap).set("client.id", name);
    // Timeouts and codecs that were given up are logged as notices.
    let debugging = connection.settings.contains_key("debug");
    config.set_log_level(if debugging { RDKafkaLogLevel::Debug } else { RDKafkaLogLevel::Notice });
    if let Some(security) = &connection.security {
        secure(&mut config, security)?;
    }
    Ok(config)
}

fn secure(config: &mut ClientConfig, security: &Security) -> Result<(), Failure> {
    let mut set = |key: &str, value: Option<&str>| {
        if let Some(value) = value {
            config.set(key, value);
        }
    };
    let protocol = match (&security.sasl, &security.tls) {
        (None, None) => "plaintext",
        (None, Some(_)) => "ssl",
        (Some(_), None) => "sasl_plaintext",
        (Some(_), Some(_)) => "sasl_ssl",
    };
    set("security.protocol", Some(protocol));
    if let Some(tls) = &security.tls {
        set("ssl.ca.location", tls.ca.as_deref());
        set("ssl.certificate.location", tls.cert.as_deref());
        set("ssl.key.location", tls.key.as_deref());
        set("ssl.key.password", tls.key_password.as_deref());
    }
    let Some(sasl) = &security.sasl else { return Ok(()) };
    set("sasl.mechanisms", Some(&sasl.mechanism));
    match sasl.mechanism.as_str() {
        "OAUTHBEARER" if compat::TOKEN_CALLBACK => {}
        "OAUTHBEARER" => return Err(Failure::unsupported("this release of rdkafka cannot be given a token")),
        "GSSAPI" => {
            set("sasl.kerberos.principal", sasl.username.as_deref());
            set("sasl.kerberos.keytab", sasl.keytab.as_deref());
            set("sasl.kerberos.service.name", sasl.service.as_deref());
            // Tickets come from KRB5_CLIENT_KTNAME. A kinit for each client would empty the cache under the others.
            set("sasl.kerberos.kinit.cmd", Some("true"));
        }
        _ => {
            set("sasl.username", sasl.username.as_deref());
            set("sasl.password", sasl.password.as_deref());
        }
    }
    Ok(())
}
