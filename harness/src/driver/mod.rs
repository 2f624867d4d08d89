//! Client libraries, each behind a line protocol in a child process.

#[path = "../../drivers/rust/src/driver/mod.rs"]
pub mod built_in;
pub mod check;
pub mod libraries;
pub(crate) mod output;
mod patience;
pub mod payload;
pub mod process;
pub mod protocol;
