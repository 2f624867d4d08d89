//! Writes records, uncompressed, as a Produce request carries them.

use bytes::{BufMut, Bytes};

use super::decode::TRANSACTIONAL;
use crate::model::kafka::Record;

/// Who writes a batch of format 2, and where it comes among that producer's batches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sequence {
    pub producer_id: i64,
    pub epoch: i16,
    pub next: i32,
    pub transactional: bool,
}

/// Offsets count from 0. The old formats have no place for headers or a sequence.
pub fn encode(records: &[Record], magic: i8, sequence: Option<Sequence>) -> Bytes {
    if magic >= 2 {
        return batch(records, sequence).into();
    }
    let mut set = Vec::new();
    for (offset, record) in (0..).zip(records) {
        let mut body = vec![magic as u8, 0];
        if magic == 1 {
            body.put_i64(record.timestamp.unwrap_or(-1));
        }
        for field in [&record.key, &record.value] {
            body.put_i32(field.as_ref().map_or(-1, |bytes| bytes.len() as i32));
            body.put_slice(field.as_deref().unwrap_or_default());
        }
        set.put_i64(offset);
        set.put_i32(body.len() as i32 + 4);
        set.put_u32(crc32fast::hash(&body));
        set.put_slice(&body);
    }
    set.into()
}

fn batch(records: &[Record], sequence: Option<Sequence>) -> Vec<u8> {
    let sequence = sequence.unwrap_or(Sequence { producer_id: -1, epoch: -1, next: -1, transactional: false });
    let time = |record: &Record| record.timestamp.unwrap_or(-1);
    let first_time = records.first().map_or(-1, time);
    let mut body = Vec::new();
    body.put_i16(if sequence.transactional { TRANSACTIONAL } else { 0 });
    body.put_i32(records.len() as i32 - 1);
    body.put_i64(first_time);
    body.put_i64(records.iter().map(time).max().unwrap_or(-1));
    body.put_i64(sequence.producer_id);
    body.put_i16(sequence.epoch);
    body.put_i32(sequence.next);
    body.put_i32(records.len() as i32);
    let mut one = Vec::new();
    for (delta, record) in (0..).zip(records) {
        one.clear();
        one.put_u8(0);
        put_varint(&mut one, time(record).wrapping_sub(first_time));
        put_varint(&mut one, delta);
        put_field(&mut one, record.key.as_deref());
        put_field(&mut one, record.value.as_deref());
        put_varint(&mut one, record.headers.len() as i64);
        for (name, value) in &record.headers {
            put_field(&mut one, Some(name.as_bytes()));
            put_field(&mut one, value.as_deref());
        }
        put_field(&mut body, Some(&one));
    }
    let mut entry = Vec::with_capacity(body.len() + 21);
    entry.put_i64(0);
    entry.put_i32(body.len() as i32 + 9);
    entry.put_i32(-1);
    entry.put_i8(2);
    entry.put_u32(crc32c::crc32c(&body));
    entry.put_slice(&body);
    entry
}

fn put_field(out: &mut Vec<u8>, field: Option<&[u8]>) {
    put_varint(out, field.map_or(-1, |bytes| bytes.len() as i64));
    out.extend_from_slice(field.unwrap_or_default());
}

fn put_varint(out: &mut Vec<u8>, value: i64) {
    let mut zigzag = ((value << 1) ^ (value >> 63)) as u64;
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}
