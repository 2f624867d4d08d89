//! A PKCS#12 trust store for Java, which ignores a certificate that lacks an attribute that OpenSSL's API cannot set.

const SEQUENCE: u8 = 0x30;
const SET: u8 = 0x31;
const OCTETS: u8 = 0x04;
const EXPLICIT: u8 = 0xa0;
const VERSION_3: &[u8] = b"\x02\x01\x03";

// Object identifiers, each with its tag and length.
const DATA: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01";
const CERTIFICATE_BAG: &[u8] = b"\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x0c\x0a\x01\x03";
const X509_CERTIFICATE: &[u8] = b"\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01";
const TRUSTED_BY_JAVA_FOR: &[u8] = b"\x06\x0c\x60\x86\x48\x01\x86\xf9\x66\xad\xca\x7b\x01\x01";
const ANY_USAGE: &[u8] = b"\x06\x04\x55\x1d\x25\x00";

/// The store holds nothing secret, so it is neither encrypted nor sealed, and Java opens it with any password.
pub fn holding(certificate_der: &[u8]) -> Vec<u8> {
    let typed = |kind: &[u8], bytes: &[u8]| der(SEQUENCE, &[kind, &der(EXPLICIT, &[&der(OCTETS, &[bytes])])]);
    let trusted = der(SET, &[&der(SEQUENCE, &[TRUSTED_BY_JAVA_FOR, &der(SET, &[ANY_USAGE])])]);
    let certificate = der(EXPLICIT, &[&typed(X509_CERTIFICATE, certificate_der)]);
    let bags = der(SEQUENCE, &[&der(SEQUENCE, &[CERTIFICATE_BAG, &certificate, &trusted])]);
    let safes = der(SEQUENCE, &[&typed(DATA, &bags)]);
    der(SEQUENCE, &[VERSION_3, &typed(DATA, &safes)])
}

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    let mut length: Vec<u8> = content.len().to_be_bytes().into_iter().skip_while(|byte| *byte == 0).collect();
    if content.len() >= 0x80 {
        length.insert(0, 0x80 | length.len() as u8);
    }
    [vec![tag], length, content].concat()
}
