//! The run's Kerberos realm: its names and its files.

use anyhow::{Context, Result, ensure};

use crate::model::security::HOST;

pub const REALM: &str = "KMATRIX.TEST";
pub const SERVICE: &str = "kafka";

// In the keyring's folder.
pub const CONFIG_FILE: &str = "krb5.conf";
pub const CLIENT_KEYTAB: &str = "client.keytab";
pub const BROKER_KEYTAB: &str = "broker.keytab";

/// A `krb5.conf` that asks DNS for nothing, and speaks TCP, as that is all that a container publishes.
pub fn config(kdc_port: u16) -> String {
    format!(
        "[libdefaults]\n\
         default_realm = {REALM}\n\
         udp_preference_limit = 1\n\
         dns_lookup_kdc = false\n\
         dns_lookup_realm = false\n\
         dns_canonicalize_hostname = false\n\
         qualify_shortname = \"\"\n\
         rdns = false\n\
         [realms]\n\
         {REALM} = {{\n\
         kdc = 127.0.0.1:{kdc_port}\n\
         }}\n\
         [domain_realm]\n\
         {HOST} = {REALM}\n"
    )
}

/// The part of a keytab that is for the principal whose name begins with the component `first`.
pub fn keytab_of(keytab: &[u8], first: &str) -> Result<Vec<u8>> {
    let counted = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let name = [counted(REALM), counted(first)].concat();
    let (version, mut rest) = keytab.split_at_checked(2).context("the keytab is empty")?;
    let mut kept = version.to_vec();
    while let Some(length) = rest.first_chunk().map(|bytes| u32::from_be_bytes(*bytes) as usize) {
        let (entry, others) = rest.split_at_checked(4 + length).context("the keytab is cut short")?;
        // After the entry's length and its number of components.
        if entry.get(6..).is_some_and(|principal| principal.starts_with(&name)) {
            kept.extend(entry);
        }
        rest = others;
    }
    ensure!(kept != version, "the keytab has no key for {first}");
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_gets_its_own_keys_only() {
        let client: &[u8] = b"\0\0\0\x19\0\x01\0\x0cKMATRIX.TEST\0\x06clientA";
        let broker: &[u8] = b"\0\0\0\x18\0\x02\0\x0cKMATRIX.TEST\0\x05kafkaB";
        let both = [b"\x05\x02", broker, client].concat();
        assert_eq!(keytab_of(&both, "client").unwrap(), [b"\x05\x02", client].concat());
        assert!(keytab_of(&both, "nobody").is_err());
        assert!(keytab_of(&both[..both.len() - 1], "client").is_err());
    }
}
