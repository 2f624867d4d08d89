//! Sees inside TLS, by ending the client's session and opening one of its own to the broker.
//!
//! It agrees to every version and cipher that OpenSSL has, so that it is never the tap that refuses a client. Whether
//! the broker would have is found out on a port that leaves TLS alone.

use std::pin::Pin;

use anyhow::{Context, Result};
use openssl::dh::Dh;
use openssl::ssl::{Ssl, SslContext, SslContextBuilder, SslMethod, SslMode, SslOptions, SslVerifyMode};
use openssl::x509::X509;
use tokio::net::TcpStream;
use tokio_openssl::SslStream;

use crate::credentials::{Identity, Keyring};
use crate::model::security::SecurityMode;

type Session<'a> = SslStream<&'a mut TcpStream>;

pub struct Termination {
    as_broker: SslContext,
    /// By the certificate that the client presented, so that the broker sees the same one.
    as_client: Vec<(Option<X509>, SslContext)>,
}

impl Termination {
    /// An `impostor` has the certificate of another host.
    pub fn new(keyring: &Keyring, mode: SecurityMode, impostor: bool) -> Result<Self> {
        let (broker, Identity { certificate: authority, .. }, clients) = keyring.tls_identities(mode, impostor);
        let mut as_broker = lenient(Some(broker))?;
        as_broker.set_tmp_dh(&*Dh::get_2048_256()?)?;
        as_broker.set_session_id_context(b"kmatrix")?;
        if !clients.is_empty() {
            as_broker.cert_store_mut().add_cert(authority.clone())?;
            as_broker.add_client_ca(authority)?;
            as_broker.set_verify(SslVerifyMode::PEER | SslVerifyMode::FAIL_IF_NO_PEER_CERT);
        }
        let mut as_client = vec![(None, lenient(None)?.build())];
        for client in clients {
            as_client.push((Some(client.certificate.clone()), lenient(Some(client))?.build()));
        }
        Ok(Self { as_broker: as_broker.build(), as_client })
    }

    /// Shakes hands with the client, and then with the broker.
    pub(super) async fn open<'a>(
        &self,
        client: &'a mut TcpStream,
        broker: &'a mut TcpStream,
    ) -> Result<(Session<'a>, Session<'a>)> {
        let mut client = SslStream::new(Ssl::new(&self.as_broker)?, client)?;
        Pin::new(&mut client).accept().await.context("with the client")?;
        let presented = client.ssl().peer_certificate();
        let known = self.as_client.iter().find(|(certificate, _)| *certificate == presented);
        let mut broker = SslStream::new(Ssl::new(&known.context("an unknown client certificate")?.1)?, broker)?;
        Pin::new(&mut broker).connect().await.context("with the broker")?;
        Ok((client, broker))
    }
}

fn lenient(identity: Option<&Identity>) -> Result<SslContextBuilder> {
    let mut context = SslContext::builder(SslMethod::tls())?;
    context.set_min_proto_version(None)?;
    context.set_cipher_list("ALL:!aNULL:@SECLEVEL=0")?;
    // Most clients close without a goodbye, which is no reset.
    context.set_options(SslOptions::IGNORE_UNEXPECTED_EOF);
    context.set_mode(SslMode::ENABLE_PARTIAL_WRITE | SslMode::ACCEPT_MOVING_WRITE_BUFFER | SslMode::AUTO_RETRY);
    if let Some(identity) = identity {
        context.set_certificate(&identity.certificate)?;
        context.set_private_key(&identity.key)?;
    }
    Ok(context)
}
