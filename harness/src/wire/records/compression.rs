//! The four codecs, in the framings that Kafka's clients give them.

use std::io::Read;

use anyhow::{Context, Result, ensure};

use super::super::reader::Reader;
use crate::model::kafka::Codec;

/// The most that one batch may hold once it is expanded.
const LIMIT: usize = 256 << 20;
const XERIAL_MAGIC: &[u8] = b"\x82SNAPPY\0";

pub fn expand(codec: Codec, magic: i8, packed: &[u8]) -> Result<Vec<u8>> {
    match codec {
        Codec::None => Ok(packed.to_vec()),
        Codec::Gzip => drain(flate2::read::MultiGzDecoder::new(packed)),
        Codec::Snappy => snappy(packed),
        Codec::Lz4 if magic == 0 => lz4_unchecked(packed).context("a broken lz4 frame"),
        Codec::Lz4 => drain(lz4_flex::frame::FrameDecoder::new(packed)),
        Codec::Zstd => drain(zstd::Decoder::new(packed)?),
    }
}

fn drain(decoder: impl Read) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    decoder.take(LIMIT as u64 + 1).read_to_end(&mut plain)?;
    check_size(plain.len())?;
    Ok(plain)
}

fn check_size(size: usize) -> Result<()> {
    ensure!(size <= LIMIT, "a batch expands to more than {} MiB", LIMIT >> 20);
    Ok(())
}

/// Java writes blocks in xerial's framing; librdkafka writes one bare block.
fn snappy(packed: &[u8]) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    let mut add = |block: &[u8]| -> Result<()> {
        check_size(plain.len().saturating_add(snap::raw::decompress_len(block)?))?;
        plain.append(&mut snap::raw::Decoder::new().decompress_vec(block)?);
        Ok(())
    };
    if packed.starts_with(XERIAL_MAGIC) {
        let mut reader = Reader::new(packed);
        while !reader.rest().is_empty() {
            if reader.rest().starts_with(XERIAL_MAGIC) {
                reader.skip(16).context("a snappy header is cut short")?;
            } else {
                add(reader.bytes().flatten().context("a snappy block is cut short")?)?;
            }
        }
    } else {
        add(packed)?;
    }
    Ok(plain)
}

/// Format 0 computes the frame header's checksum over the wrong bytes, so lz4 libraries refuse the frame.
fn lz4_unchecked(packed: &[u8]) -> Option<Vec<u8>> {
    const STORED: u32 = 1 << 31;
    let mut reader = Reader::new(packed.strip_prefix(b"\x04\x22\x4d\x18")?);
    let [flags, descriptor] = reader.fixed()?;
    let (has_content_size, has_block_checksums) = (flags & 0x08 != 0, flags & 0x10 != 0);
    reader.skip(if has_content_size { 9 } else { 1 })?;
    let mut buffer = vec![0; 1 << (8 + 2 * ((descriptor >> 4) & 7))];
    let mut plain = Vec::new();
    loop {
        let size = u32::from_le_bytes(reader.fixed()?);
        if size == 0 {
            return Some(plain);
        }
        let block = reader.take((size & !STORED) as usize)?;
        if size & STORED == 0 {
            let length = lz4_flex::block::decompress_into(block, &mut buffer).ok()?;
            plain.extend_from_slice(&buffer[..length]);
        } else {
            plain.extend_from_slice(block);
        }
        check_size(plain.len()).ok()?;
        reader.skip(if has_block_checksums { 4 } else { 0 })?;
    }
}
