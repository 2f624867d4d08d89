//! Finds the ends of length-prefixed frames in a stream that arrives in pieces.

/// Memory grows with the bytes that came, never with the length that a frame claims.
#[derive(Default)]
pub struct Framer {
    kept: Vec<u8>,
    seen: usize,
}

impl Framer {
    /// Of a longer frame only the start is kept.
    pub const KEPT: usize = 64 << 20;

    /// Takes bytes up to the end of the present frame, and returns how many.
    pub fn feed(&mut self, input: &[u8]) -> usize {
        let prefix = self.keep(input, 4usize.saturating_sub(self.seen));
        prefix + self.size().map_or(0, |size| self.keep(&input[prefix..], size - self.seen))
    }

    fn keep(&mut self, input: &[u8], wanted: usize) -> usize {
        let taken = wanted.min(input.len());
        self.kept.extend_from_slice(&input[..taken.min(Self::KEPT - self.kept.len())]);
        self.seen += taken;
        taken
    }

    /// The size that the frame claims, with its length field.
    pub fn size(&self) -> Option<usize> {
        self.kept.first_chunk().map(|length| (u32::from_be_bytes(*length) as usize).saturating_add(4))
    }

    /// No frame has begun.
    pub fn is_idle(&self) -> bool {
        self.seen == 0
    }

    pub fn is_whole(&self) -> bool {
        self.size() == Some(self.seen)
    }

    /// What is kept of the frame so far, with its length field.
    pub fn bytes(&self) -> &[u8] {
        &self.kept
    }

    /// Gives up the frame, and starts on the next.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(self).kept
    }
}
