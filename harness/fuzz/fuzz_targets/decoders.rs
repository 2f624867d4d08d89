//! Feeds any bytes to everything that decodes the wire.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../src/model"]
mod model {
    pub mod kafka {
        pub mod names;
        mod records;
        pub mod trace;

        pub use records::*;
    }
}

#[allow(dead_code, unused_imports)]
#[path = "../../src/wire"]
mod wire {
    pub mod message;
    pub mod reader;
    pub mod records;
}

use wire::message::{Framer, WireReply, WireRequest, refusal};
use wire::records::{LogDecoder, batch_heads};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match input {
        [0, bytes @ ..] => frames(bytes),
        [1, key, version, body @ ..] => request(*key, *version, body),
        [2, key, version, body @ ..] => _ = WireReply::read(&[&[0; 8], body].concat(), (*key).into(), (*version).into()),
        [3, magic, body @ ..] => records(*magic % 3, body),
        _ => _ = LogDecoder::starting_at(0).add(input.to_vec().into()),
    }
});

fn frames(bytes: &[u8]) {
    let (mut framer, mut copy, mut rest) = (Framer::default(), Vec::new(), bytes);
    while !rest.is_empty() {
        rest = &rest[framer.feed(rest)..];
        WireRequest::read(framer.bytes());
        copy.extend(framer.take());
    }
    assert_eq!(copy, bytes);
}

fn request(key: u8, version: u8, body: &[u8]) {
    let frame = [&[0, 0, 0, 0, 0, key, 0, version, 0, 0, 0, 1], body].concat();
    if let Some(reply) = WireRequest::read(&frame).and_then(|request| refusal(&request, 7)) {
        assert_eq!(WireReply::read(&reply, key.into(), version.into()).map(|reply| reply.errors), Some(vec![7]));
    }
}

/// Gives the bytes a right length and checksum, which a fuzzer would never find.
fn records(magic: u8, body: &[u8]) {
    let rest = if magic == 2 {
        [&[0, 0, 0, 0, 2][..], &crc32c::crc32c(body).to_be_bytes(), body].concat()
    } else {
        let checked = [&[magic], body].concat();
        [&crc32fast::hash(&checked).to_be_bytes(), &checked[..]].concat()
    };
    let entry = [&[0; 8][..], &(rest.len() as u32).to_be_bytes(), &rest].concat();
    assert!(batch_heads(&entry).all(|head| head.bytes == entry.len()));
    let mut log = LogDecoder::starting_at(0);
    if log.add(entry.into()).is_ok() {
        assert!(log.finish(i64::MAX).iter().all(|stored| stored.offset >= 0));
    }
}
