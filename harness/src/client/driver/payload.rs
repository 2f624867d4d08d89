//! The bytes that a recipe stands for.

use std::sync::Mutex;

use sha2::{Digest, Sha256};

use crate::base::locked;
use crate::model::client::protocol::Blob;

/// Seeds stay below this.
pub const SEED_LIMIT: usize = 4 << 20;

static NOISE: Mutex<Vec<u8>> = Mutex::new(Vec::new());

impl Blob {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let text = self.text.as_bytes();
        let Some(size) = self.size else { return text.to_vec() };
        let mut bytes = match self.seed {
            None => text.repeat(size.div_ceil(text.len().max(1))),
            Some(seed) => {
                let mut noise = locked(&NOISE);
                while noise.len() < seed + size {
                    let block = Sha256::digest((noise.len() / 32).to_string());
                    noise.extend_from_slice(&block);
                }
                [text, &noise[seed..seed + size]].concat()
            }
        };
        bytes.truncate(size);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recipes_give_the_documented_bytes() {
        let blob = |text: &str, size, seed| Blob { text: text.into(), size, seed }.bytes();
        assert_eq!(blob("ab", None, None), b"ab");
        assert_eq!(blob("ab", Some(5), None), b"ababa");
        assert_eq!(blob("a", Some(4), Some(1)), [0x61, 0xec, 0xeb, 0x66]);
    }
}
