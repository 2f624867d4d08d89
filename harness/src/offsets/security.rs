//! From a user's properties file to the librdkafka settings that connect in the same way.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use regex::Regex;

use super::properties::{self, PropertyLine};
use super::stores::{self, Store};
use super::{NamedText, read_bytes};
use crate::base::InputError;

/// Settings of the connection that are not about security.
const CONNECTION: [&str; 5] =
    ["bootstrap.servers", "client.id", "api.version.request", "broker.version.fallback", "broker.address.family"];
const SECURITY: [&str; 5] = ["security.protocol", "ssl.", "sasl.", "enable.ssl.", "enable.sasl."];
/// Java's tuning, which librdkafka does by itself.
const JAVA_TUNING: [&str; 10] = [
    "ssl.protocol",
    "ssl.enabled.protocols",
    "ssl.keymanager.algorithm",
    "ssl.trustmanager.algorithm",
    "ssl.secure.random.implementation",
    "sasl.kerberos.ticket.renew.",
    "sasl.login.refresh.",
    "sasl.login.retry.",
    "sasl.login.connect.",
    "sasl.login.read.",
];

static JAAS_OPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))"#).expect("the pattern is valid")
});
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{\w+:[^}]*\}").expect("the pattern is valid"));

/// The login holds secrets, so it cannot be printed.
#[derive(Default)]
pub struct ClusterLogin {
    pub settings: BTreeMap<String, String>,
    /// The names of settings that have nothing to do with connecting.
    pub unused: Vec<String>,
}

pub fn translate(input: &NamedText) -> Result<ClusterLogin, InputError> {
    let file = properties::parse(input)?;
    let mut access = ClusterLogin::default();
    for (name, property) in &file {
        access.take(name, &property.value, &file).map_err(|error| {
            let name = if is_name(name) { name } else { "this setting" };
            input.error(property.line, format!("{name}: {error:#}"))
        })?;
    }
    let setting = |name| access.settings.get(name).map(|value: &String| value.to_ascii_uppercase());
    let uses_sasl = setting("security.protocol").is_some_and(|protocol| protocol.starts_with("SASL"));
    let lacks = |what: &str| Err(InputError::new(format!("{}: {what}", input.name)));
    match setting("sasl.mechanism").as_deref().unwrap_or("GSSAPI") {
        _ if !uses_sasl => Ok(access),
        "GSSAPI" if !cfg!(feature = "gssapi") => {
            lacks("Kerberos, the default sasl.mechanism, needs a kmatrix that was built with `--features gssapi`")
        }
        "PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512" if setting("sasl.username").is_none() => {
            lacks("there is no user: give sasl.jaas.config, or sasl.username and sasl.password")
        }
        _ => Ok(access),
    }
}

/// A stray line may be a password, which must not be repeated.
fn is_name(name: &str) -> bool {
    name.contains('.') && name.chars().all(|c| c.is_ascii_lowercase() || c == '.')
}

impl ClusterLogin {
    fn take(&mut self, name: &str, value: &str, file: &BTreeMap<String, PropertyLine>) -> Result<()> {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let name = match name {
            "metadata.broker.list" => "bootstrap.servers",
            "sasl.mechanisms" => "sasl.mechanism",
            name => name,
        };
        let java_ciphers = name == "ssl.cipher.suites" && value.starts_with("TLS_");
        if !(CONNECTION.contains(&name) || starts(&SECURITY)) || starts(&JAVA_TUNING) || java_ciphers {
            self.unused.extend((is_name(name) && !value.is_empty()).then(|| name.to_owned()));
            return Ok(());
        }
        ensure!(!PLACEHOLDER.is_match(value), "a config provider's placeholder is not filled in here; write the value");
        let store = |password: &str| {
            let password = file.get(password).map_or("", |password| &password.value);
            stores::open(&read_bytes(Path::new(value))?, password).with_context(|| value.to_owned())
        };
        match name {
            "ssl.endpoint.identification.algorithm" if value.is_empty() => self.set(name, "none"),
            _ if value.is_empty() => Ok(()),
            "ssl.truststore.type" | "ssl.truststore.password" | "ssl.keystore.type" | "ssl.keystore.password" => Ok(()),
            "ssl.truststore.location" => self.trust(&store("ssl.truststore.password")?),
            "ssl.truststore.certificates" => self.trust(&stores::from_pem(value)?),
            "ssl.keystore.location" => {
                let store = store("ssl.keystore.password")?;
                self.key(&store).and_then(|()| self.chain(&store))
            }
            "ssl.keystore.key" => self.key(&stores::from_pem(value)?),
            "ssl.keystore.certificate.chain" => self.chain(&stores::from_pem(value)?),
            "sasl.jaas.config" => self.log_in(value),
            "sasl.mechanism" => {
                let (mechanism, known) =
                    (value.to_ascii_uppercase(), "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, GSSAPI, OAUTHBEARER");
                ensure!(known.split(", ").any(|one| one == mechanism), "{value} is not supported; these are: {known}");
                self.set(name, &mechanism)
            }
            "sasl.oauthbearer.token.endpoint.url" => bail!("getting a token from an OAuth server is not supported"),
            _ if name.ends_with(".class") => bail!("this names a Java class, which cannot be run here"),
            _ => self.set(name, value),
        }
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        ClientConfig::new().set(name, value).create_native_config().map_err(|error| match error {
            // The whole error has the value, which may be a secret. The reason has it only for a choice or a number.
            KafkaError::ClientConfig(_, reason, ..) => anyhow!("librdkafka cannot take it: {reason}"),
            _ => anyhow!("librdkafka cannot take it"),
        })?;
        self.settings.insert(name.to_owned(), value.to_owned());
        Ok(())
    }

    fn trust(&mut self, store: &Store) -> Result<()> {
        ensure!(!store.certificates.is_empty(), "it holds no certificate");
        self.set("ssl.ca.pem", &store.certificates)
    }

    fn key(&mut self, store: &Store) -> Result<()> {
        ensure!(!store.key.is_empty(), "it holds no private key");
        self.set("ssl.key.pem", &store.key)
    }

    fn chain(&mut self, store: &Store) -> Result<()> {
        ensure!(!store.certificates.is_empty(), "it holds no certificate");
        self.set("ssl.certificate.pem", &store.certificates)
    }

    fn log_in(&mut self, jaas: &str) -> Result<()> {
        let mut options = BTreeMap::new();
        for found in JAAS_OPTION.captures_iter(jaas) {
            let value = found.iter().skip(2).flatten().next().map_or("", |value| value.as_str());
            options.insert(found[1].to_owned(), properties::unescape(value).context("an option has a bad escape")?);
        }
        let option = |name: &str| options.get(name).with_context(|| format!("its login module is given no `{name}`"));
        let class = jaas.split_whitespace().next().unwrap_or_default();
        match class.rsplit('.').next().unwrap_or_default() {
            "PlainLoginModule" | "ScramLoginModule" => {
                ensure!(!option("tokenauth").is_ok_and(|on| on == "true"), "delegation tokens are not supported");
                self.set("sasl.username", option("username")?)?;
                self.set("sasl.password", option("password")?)
            }
            "Krb5LoginModule" => {
                if let Ok(service) = option("serviceName") {
                    self.set("sasl.kerberos.service.name", service)?;
                }
                // Without a keytab, the ticket that the user already has is used and never renewed.
                let Ok(keytab) = option("keyTab") else {
                    return self.set("sasl.kerberos.min.time.before.relogin", "0");
                };
                self.set("sasl.kerberos.keytab", keytab)?;
                self.set("sasl.kerberos.principal", option("principal")?)
            }
            "OAuthBearerLoginModule" => {
                let subject = option("unsecuredLoginStringClaim_sub").context("only unsecured tokens are supported")?;
                self.set("enable.sasl.oauthbearer.unsecure.jwt", "true")?;
                self.set("sasl.oauthbearer.config", &format!("principal={subject}"))
            }
            _ => bail!("its login module is not supported; those for PLAIN, SCRAM, Kerberos and OAUTHBEARER are"),
        }
    }
}

#[cfg(test)]
mod tests {
    use openssl::pkcs12::Pkcs12;
    use openssl::pkey::PKey;
    use openssl::x509::X509;

    use super::super::input;
    use super::*;

    fn refusal(text: &str) -> String {
        translate(&input(text)).err().unwrap().message
    }

    #[test]
    fn a_jaas_line_gives_the_user_and_the_password() {
        let access = translate(&input(
            r#"security.protocol=SASL_SSL
            sasl.mechanism=SCRAM-SHA-512
            sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
              username=ann password="a \\"b\\" username=c;";
            ssl.endpoint.identification.algorithm=
            group.id=old"#,
        ))
        .unwrap();
        let found = ["sasl.username", "sasl.password", "ssl.endpoint.identification.algorithm"]
            .map(|name| &access.settings[name]);
        assert_eq!(found, ["ann", r#"a "b" username=c;"#, "none"]);
        assert!(access.unused == ["group.id"] && !access.settings.contains_key("group.id"));
    }

    #[test]
    fn stores_become_pem() {
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let certificate = X509::from_der(made.cert.der()).unwrap();
        let key = PKey::private_key_from_der(&made.signing_key.serialize_der()).unwrap();
        let pem = String::from_utf8(certificate.to_pem().unwrap()).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &file,
            Pkcs12::builder().pkey(&key).cert(&certificate).build2("hunter2").unwrap().to_der().unwrap(),
        )
        .unwrap();

        let text = format!(
            "ssl.keystore.location={}\nssl.keystore.password=hunter2\nssl.truststore.certificates={}",
            file.path().display(),
            pem.trim().replace('\n', " \\\n  ")
        );
        let settings = translate(&input(&text)).unwrap().settings;
        assert_eq!([&settings["ssl.ca.pem"], &settings["ssl.certificate.pem"]], [&pem, &pem]);
        assert!(PKey::private_key_from_pem(settings["ssl.key.pem"].as_bytes()).unwrap().public_eq(&key));
        assert!(refusal(&text.replace("hunter2", "other")).contains("password is wrong"));
        std::fs::write(&file, b"\xfe\xed\xfe\xed\0\0\0\x02").unwrap();
        assert!(refusal(&text).contains("keytool -importkeystore"));
    }

    #[test]
    fn what_cannot_be_translated_is_refused_without_its_value() {
        for (line, why) in [
            ("sasl.mechanism=AWS_MSK_IAM", "not supported"),
            ("sasl.jaas.config=com.example.Own required password=\"hunter2\";", "login module is not supported"),
            ("sasl.jaas.config=a.PlainLoginModule required password=\"hunter2\";", "no `username`"),
            ("sasl.login.callback.handler.class=hunter2", "Java class"),
            ("sasl.pasword=hunter2", "No such configuration property"),
            ("ssl.key.password=${file:/hunter2:key}", "placeholder"),
        ] {
            let message = refusal(&format!("\n{line}"));
            assert!(
                message.starts_with("file:2: ") && message.contains(why) && !message.contains("hunter2"),
                "{message}"
            );
        }
        assert!(refusal("security.protocol=SASL_SSL\nsasl.mechanism=PLAIN").contains("no user"));
    }
}
