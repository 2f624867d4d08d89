//! Records as brokers store them, in all three message formats.

mod compression;
mod decode;
mod encode;
#[cfg(test)]
mod tests;

pub use decode::{LogDecoder, batch_heads};
pub use encode::{Sequence, encode};
