//! What can be wrong with a client that has to be turned away.

use schemars::JsonSchema;
use serde::Deserialize;

use super::mode::{Mechanism, SecurityMode, Transport};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    WrongPassword,
    ExpiredToken,
    /// The client trusts another authority than the one that signed the broker's certificate.
    UntrustedCa,
    /// The certificate that the client is shown is properly signed, but for another host.
    WrongHostName,
    NoClientCertificate,
    /// The client logs in as a user who may only describe topics.
    NoWriteRight,
}

impl Flaw {
    pub fn applies_to(self, mode: SecurityMode) -> bool {
        match self {
            Self::WrongPassword => mode.sasl.is_some_and(Mechanism::has_password),
            Self::ExpiredToken => mode.sasl == Some(Mechanism::OAuthBearer),
            Self::UntrustedCa | Self::WrongHostName => mode.is_encrypted(),
            Self::NoClientCertificate => mode.transport == Transport::MutualTls,
            // A process has one Kerberos identity.
            Self::NoWriteRight => mode.names_the_client() && mode.sasl != Some(Mechanism::Gssapi),
        }
    }

    pub fn is_in_the_handshake(self) -> bool {
        matches!(self, Self::UntrustedCa | Self::WrongHostName | Self::NoClientCertificate)
    }

    /// Completes "a client with ...".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::WrongPassword => "a wrong password",
            Self::ExpiredToken => "an expired token",
            Self::UntrustedCa => "a broker certificate from an authority that it does not trust",
            Self::WrongHostName => "a broker certificate for another host",
            Self::NoClientCertificate => "no certificate of its own",
            Self::NoWriteRight => "no right to write",
        }
    }
}
