//! Client libraries, each behind a line protocol in a child process.

pub mod libraries;
pub mod payload;
pub mod process;
pub mod protocol;
