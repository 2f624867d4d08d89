//! What a broker stores of a SCRAM password (RFC 5802).

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use openssl::hash::{MessageDigest, hash};
use openssl::pkey::PKey;
use openssl::sign::Signer;

use crate::model::security::Mechanism;

pub const ITERATIONS: i32 = 4096;

pub struct Credential {
    pub salt: Vec<u8>,
    pub salted_password: Vec<u8>,
    digest: MessageDigest,
}

impl Credential {
    pub fn new(mechanism: Mechanism, password: &str) -> Result<Self> {
        let digest = if mechanism == Mechanism::Scram512 { MessageDigest::sha512() } else { MessageDigest::sha256() };
        let (mut salt, mut salted_password) = (vec![0; 24], vec![0; digest.size()]);
        openssl::rand::rand_bytes(&mut salt)?;
        openssl::pkcs5::pbkdf2_hmac(password.as_bytes(), &salt, ITERATIONS as usize, digest, &mut salted_password)?;
        Ok(Self { salt, salted_password, digest })
    }

    /// As a user's entry in ZooKeeper has it.
    pub fn stored(&self) -> Result<String> {
        let key = PKey::hmac(&self.salted_password)?;
        let keyed = |text: &[u8]| Signer::new(self.digest, &key)?.sign_oneshot_to_vec(text);
        let stored_key = STANDARD.encode(hash(self.digest, &keyed(b"Client Key")?)?);
        let (salt, server_key) = (STANDARD.encode(&self.salt), STANDARD.encode(keyed(b"Server Key")?));
        Ok(format!("salt={salt},stored_key={stored_key},server_key={server_key},iterations={ITERATIONS}"))
    }
}
