//! From what was recorded to verdicts, and from two runs to what got worse. Nothing here does I/O.

pub mod compare;
pub mod history;
pub mod verdict;
