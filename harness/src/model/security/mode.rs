//! The 13 security modes.

use std::fmt;
use std::str::FromStr;

use crate::model::kafka::Feature;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SecurityMode {
    pub sasl: Option<Mechanism>,
    pub transport: Transport,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Transport {
    Plain,
    Tls,
    MutualTls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mechanism {
    Plain,
    Scram256,
    Scram512,
    OAuthBearer,
    Gssapi,
}

impl Mechanism {
    pub const ALL: [Self; 5] = [Self::Plain, Self::Scram256, Self::Scram512, Self::OAuthBearer, Self::Gssapi];

    /// The name in a SASL handshake.
    pub fn wire_name(self) -> &'static str {
        match self {
            Self::Plain => "PLAIN",
            Self::Scram256 => "SCRAM-SHA-256",
            Self::Scram512 => "SCRAM-SHA-512",
            Self::OAuthBearer => "OAUTHBEARER",
            Self::Gssapi => "GSSAPI",
        }
    }

    pub fn has_password(self) -> bool {
        matches!(self, Self::Plain | Self::Scram256 | Self::Scram512)
    }

    /// The JAAS class, for a broker and a Java client alike.
    pub fn login_module(self) -> &'static str {
        match self {
            Self::Plain => "org.apache.kafka.common.security.plain.PlainLoginModule",
            Self::Scram256 | Self::Scram512 => "org.apache.kafka.common.security.scram.ScramLoginModule",
            Self::OAuthBearer => "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule",
            Self::Gssapi => "com.sun.security.auth.module.Krb5LoginModule",
        }
    }

    pub fn feature(self) -> Feature {
        match self {
            Self::Plain => Feature::SaslPlain,
            Self::Scram256 => Feature::SaslScram256,
            Self::Scram512 => Feature::SaslScram512,
            Self::OAuthBearer => Feature::SaslOauthbearer,
            Self::Gssapi => Feature::SaslGssapi,
        }
    }
}

impl SecurityMode {
    pub const PLAINTEXT: Self = Self { sasl: None, transport: Transport::Plain };

    pub fn all() -> impl Iterator<Item = Self> {
        let without_sasl =
            [Transport::Plain, Transport::Tls, Transport::MutualTls].map(|transport| Self { sasl: None, transport });
        let with_sasl = Mechanism::ALL.into_iter().flat_map(|mechanism| {
            [Transport::Plain, Transport::Tls].map(|transport| Self { sasl: Some(mechanism), transport })
        });
        without_sasl.into_iter().chain(with_sasl)
    }

    pub fn is_encrypted(self) -> bool {
        self.transport != Transport::Plain
    }

    /// Whether the broker learns who the client is, so that rights can apply.
    pub fn names_the_client(self) -> bool {
        self.sasl.is_some() || self.transport == Transport::MutualTls
    }

    /// Kafka's `security.protocol`.
    pub fn protocol(self) -> &'static str {
        match (self.sasl, self.is_encrypted()) {
            (None, false) => "PLAINTEXT",
            (None, true) => "SSL",
            (Some(_), false) => "SASL_PLAINTEXT",
            (Some(_), true) => "SASL_SSL",
        }
    }

    /// A loopback port, as clients in this mode are told it.
    pub fn address(self, port: u16) -> String {
        let host = if self.sasl == Some(Mechanism::Gssapi) { super::HOST } else { "127.0.0.1" };
        format!("{host}:{port}")
    }

    /// What a library needs to connect in this mode.
    pub fn features(self) -> impl Iterator<Item = Feature> {
        let transport = match self.transport {
            Transport::Plain => None,
            Transport::Tls => Some(Feature::Tls),
            Transport::MutualTls => Some(Feature::Mtls),
        };
        transport.into_iter().chain(self.sasl.map(Mechanism::feature))
    }
}

impl fmt::Display for SecurityMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.sasl, self.transport) {
            (None, Transport::Plain) => f.write_str("plaintext"),
            (None, Transport::Tls) => f.write_str("tls"),
            (None, Transport::MutualTls) => f.write_str("mtls"),
            (Some(mechanism), Transport::Plain) => write!(f, "{}", mechanism.feature()),
            (Some(mechanism), _) => write!(f, "{}+tls", mechanism.feature()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown security mode `{0}`")]
pub struct UnknownMode(pub String);

impl FromStr for SecurityMode {
    type Err = UnknownMode;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::all().find(|mode| mode.to_string().eq_ignore_ascii_case(text)).ok_or_else(|| UnknownMode(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mode_reads_back_from_its_name() {
        assert_eq!(SecurityMode::all().count(), 13);
        for mode in SecurityMode::all() {
            assert_eq!(mode.to_string().parse::<SecurityMode>().unwrap(), mode);
        }
        assert!("SASL-SCRAM-512+TLS".parse::<SecurityMode>().is_ok());
        assert!("ssl".parse::<SecurityMode>().is_err());
    }
}
