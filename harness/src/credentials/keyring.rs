//! The run's own authority, certificates, passwords and tokens. Its files lie in the run's scratch folder, which only
//! the user can read and which the reaper removes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use openssl::symm::Cipher;

use super::certificates::{Identity, new_key};
use super::{kerberos, truststore};
use crate::model::client::protocol::{Sasl, Security, Tls};
use crate::model::security::{CLIENT, Flaw, Mechanism, STRANGER, SecurityMode, Transport};

const FOLDER: &str = "security";
const WEEK_SECONDS: u64 = 7 * 24 * 3600;
/// By which a test knows any of the run's passwords in a report.
const PASSWORD_MARK: &str = "kmpw";

pub struct Keyring {
    dir: PathBuf,
    authority: Identity,
    broker: Identity,
    /// Properly signed, for a host that the broker is not.
    impostor: Identity,
    clients: [Identity; 2],
    /// Of both users.
    password: String,
    wrong_password: String,
    store_password: String,
    key_password: String,
    /// In seconds since the epoch.
    made: u64,
}

/// What every client's process needs in its environment. It names files that exist only once a cluster uses Kerberos.
pub fn driver_environment(scratch: &Path) -> Vec<(String, String)> {
    let file = |name| scratch.join(FOLDER).join(name).display().to_string();
    vec![
        ("KRB5_CONFIG".into(), file(kerberos::CONFIG_FILE)),
        ("KRB5_CLIENT_KTNAME".into(), file(kerberos::CLIENT_KEYTAB)),
        ("KRB5CCNAME".into(), "MEMORY:kmatrix".into()),
    ]
}

fn new_password() -> Result<String> {
    let mut bytes = [0; 16];
    openssl::rand::rand_bytes(&mut bytes)?;
    Ok(format!("{PASSWORD_MARK}{}", hex::encode(bytes)))
}

impl Keyring {
    pub fn make(scratch: &Path) -> Result<Self> {
        let (authority, broker_key, client_key) = (Identity::authority("kmatrix")?, new_key()?, new_key()?);
        let keyring = Self {
            dir: scratch.join(FOLDER),
            broker: authority.issue("localhost", &broker_key, &["localhost", "127.0.0.1"])?,
            impostor: authority.issue("elsewhere.invalid", &broker_key, &["elsewhere.invalid"])?,
            clients: [authority.issue(CLIENT, &client_key, &[])?, authority.issue(STRANGER, &client_key, &[])?],
            authority,
            password: new_password()?,
            wrong_password: new_password()?,
            store_password: new_password()?,
            key_password: new_password()?,
            made: UNIX_EPOCH.elapsed()?.as_secs(),
        };
        fs::create_dir_all(&keyring.dir)?;
        for (name, authority) in [("ca", &keyring.authority), ("other-ca", &Identity::authority("somebody else")?)] {
            keyring.write(&format!("{name}.pem"), authority.certificate.to_pem()?)?;
            keyring.write(&format!("{name}.p12"), truststore::holding(&authority.certificate.to_der()?))?;
        }
        for (name, client) in [CLIENT, STRANGER].iter().zip(&keyring.clients) {
            keyring.write(&format!("{name}.pem"), client.certificate.to_pem()?)?;
            keyring.write(&format!("{name}.p12"), client.keystore(&keyring.store_password)?)?;
        }
        keyring.write("broker.p12", keyring.broker.keystore(&keyring.store_password)?)?;
        keyring.write("client.key", client_key.private_key_to_pem_pkcs8()?)?;
        let encrypted =
            client_key.private_key_to_pem_pkcs8_passphrase(Cipher::aes_256_cbc(), keyring.key_password.as_bytes())?;
        keyring.write("client-encrypted.key", encrypted)?;
        Ok(keyring)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.file(name);
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    pub fn password(&self) -> &str {
        &self.password
    }

    pub fn store_password(&self) -> &str {
        &self.store_password
    }

    /// All that must never be shown.
    pub fn secrets(&self) -> Vec<String> {
        let passwords = [&self.password, &self.wrong_password, &self.store_password, &self.key_password];
        let tokens = [self.token(CLIENT, false), self.token(CLIENT, true), self.token(STRANGER, false)];
        passwords.into_iter().cloned().chain(tokens).collect()
    }

    /// A JSON Web Token without a signature, which is what a broker takes unless it is given an identity provider.
    fn token(&self, user: &str, expired: bool) -> String {
        let expires = if expired { self.made - WEEK_SECONDS } else { self.made + WEEK_SECONDS };
        let claims = serde_json::json!({ "sub": user, "iat": expires - 2 * WEEK_SECONDS, "exp": expires });
        format!("{}.{}.", URL_SAFE_NO_PAD.encode(r#"{"alg":"none"}"#), URL_SAFE_NO_PAD.encode(claims.to_string()))
    }

    /// What a client needs in this mode, perhaps with one thing wrong. `None` for plaintext.
    pub fn client(&self, mode: SecurityMode, flaw: Option<Flaw>) -> Option<Security> {
        let user = if flaw == Some(Flaw::NoWriteRight) { STRANGER } else { CLIENT };
        let tls = mode.is_encrypted().then(|| {
            let authority = if flaw == Some(Flaw::UntrustedCa) { "other-ca" } else { "ca" };
            let presents = mode.transport == Transport::MutualTls && flaw != Some(Flaw::NoClientCertificate);
            Tls {
                ca: self.file(&format!("{authority}.pem")),
                truststore: self.file(&format!("{authority}.p12")),
                store_password: self.store_password.clone(),
                cert: presents.then(|| self.file(&format!("{user}.pem"))),
                key: presents.then(|| self.file("client.key")),
                key_password: None,
                keystore: presents.then(|| self.file(&format!("{user}.p12"))),
            }
        });
        let sasl = mode.sasl.map(|mechanism| {
            let login = Sasl { mechanism: mechanism.wire_name().into(), username: user.into(), ..Sasl::default() };
            match mechanism {
                Mechanism::OAuthBearer => Sasl {
                    token: Some(self.token(user, flaw == Some(Flaw::ExpiredToken))),
                    // Also of the expired one, so that it is the broker that refuses it.
                    token_expires_ms: Some((self.made + WEEK_SECONDS) * 1000),
                    ..login
                },
                Mechanism::Gssapi => Sasl {
                    username: format!("{user}@{}", kerberos::REALM),
                    keytab: Some(self.file(kerberos::CLIENT_KEYTAB)),
                    service: Some(kerberos::SERVICE.into()),
                    ..login
                },
                _ if flaw == Some(Flaw::WrongPassword) => Sasl { password: Some(self.wrong_password.clone()), ..login },
                _ => Sasl { password: Some(self.password.clone()), ..login },
            }
        });
        (mode != SecurityMode::PLAINTEXT).then_some(Security { tls, sasl })
    }

    /// Swaps the client's key for the same one under a password.
    pub fn encrypt_key(&self, security: &mut Security) {
        if let Some(tls) = security.tls.as_mut().filter(|tls| tls.key.is_some()) {
            (tls.key, tls.key_password) = (Some(self.file("client-encrypted.key")), Some(self.key_password.clone()));
        }
    }

    /// The broker's or an impostor's, the authority's, and those of the clients that `mode` demands.
    pub fn tls_identities(&self, mode: SecurityMode, impostor: bool) -> (&Identity, &Identity, &[Identity]) {
        let clients: &[Identity] = if mode.transport == Transport::MutualTls { &self.clients } else { &[] };
        (if impostor { &self.impostor } else { &self.broker }, &self.authority, clients)
    }
}
