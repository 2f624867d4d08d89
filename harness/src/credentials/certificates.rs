//! Certificates and their keys. All are RSA, which the oldest clients and brokers read.

use anyhow::Result;
use openssl::asn1::Asn1Time;
use openssl::bn::{BigNum, MsbOption};
use openssl::hash::MessageDigest;
use openssl::pkcs12::Pkcs12;
use openssl::pkey::{PKey, Private};
use openssl::rsa::Rsa;
use openssl::x509::extension::{
    AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, SubjectAlternativeName, SubjectKeyIdentifier,
};
use openssl::x509::{X509, X509Builder, X509Name};

/// Far enough back for the clock of an engine's virtual machine.
const BACKDATED_SECONDS: i64 = 24 * 3600;
const DAYS_VALID: u32 = 30;

#[derive(Clone)]
pub struct Identity {
    pub certificate: X509,
    pub key: PKey<Private>,
}

pub fn new_key() -> Result<PKey<Private>> {
    Ok(PKey::from_rsa(Rsa::generate(2048)?)?)
}

impl Identity {
    pub fn authority(name: &str) -> Result<Self> {
        let key = new_key()?;
        let mut draft = draft(name, &key)?;
        draft.set_issuer_name(&*common_name(name)?)?;
        draft.append_extension(BasicConstraints::new().critical().ca().build()?)?;
        draft.append_extension(KeyUsage::new().critical().key_cert_sign().crl_sign().build()?)?;
        draft.sign(&key, MessageDigest::sha256())?;
        Ok(Self { certificate: draft.build(), key })
    }

    /// A server's certificate for these hosts or, with none, a client's.
    pub fn issue(&self, name: &str, key: &PKey<Private>, hosts: &[&str]) -> Result<Self> {
        let mut draft = draft(name, key)?;
        draft.set_issuer_name(self.certificate.subject_name())?;
        draft.append_extension(BasicConstraints::new().critical().build()?)?;
        draft.append_extension(KeyUsage::new().critical().digital_signature().key_encipherment().build()?)?;
        draft.append_extension(ExtendedKeyUsage::new().server_auth().client_auth().build()?)?;
        let context = draft.x509v3_context(Some(&self.certificate), None);
        let mut extensions = vec![AuthorityKeyIdentifier::new().keyid(true).build(&context)?];
        if !hosts.is_empty() {
            let mut names = SubjectAlternativeName::new();
            for host in hosts {
                // Some libraries look for an address among the host names.
                names.dns(host);
                if host.parse::<std::net::IpAddr>().is_ok() {
                    names.ip(host);
                }
            }
            extensions.push(names.build(&context)?);
        }
        extensions.into_iter().try_for_each(|extension| draft.append_extension(extension))?;
        draft.sign(&self.key, MessageDigest::sha256())?;
        Ok(Self { certificate: draft.build(), key: key.clone() })
    }

    pub fn keystore(&self, password: &str) -> Result<Vec<u8>> {
        Ok(Pkcs12::builder().name("kmatrix").pkey(&self.key).cert(&self.certificate).build2(password)?.to_der()?)
    }
}

fn common_name(name: &str) -> Result<X509Name> {
    let mut subject = X509Name::builder()?;
    subject.append_entry_by_text("CN", name)?;
    Ok(subject.build())
}

fn draft(name: &str, key: &PKey<Private>) -> Result<X509Builder> {
    let mut serial = BigNum::new()?;
    serial.rand(120, MsbOption::ONE, false)?;
    let now = i64::try_from(std::time::UNIX_EPOCH.elapsed()?.as_secs())?;
    let mut draft = X509::builder()?;
    draft.set_version(2)?;
    draft.set_serial_number(&*serial.to_asn1_integer()?)?;
    draft.set_subject_name(&*common_name(name)?)?;
    draft.set_pubkey(key)?;
    draft.set_not_before(&*Asn1Time::from_unix(now - BACKDATED_SECONDS)?)?;
    draft.set_not_after(&*Asn1Time::days_from_now(DAYS_VALID)?)?;
    let identifier = SubjectKeyIdentifier::new().build(&draft.x509v3_context(None, None))?;
    draft.append_extension(identifier)?;
    Ok(draft)
}
