//! The 13 security modes.

use std::fmt;
use std::str::FromStr;

use crate::feature::Feature;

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
