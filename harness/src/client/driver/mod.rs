//! Client libraries, each behind a line protocol in a child process.

#[path = "../../../drivers/rust/src/driver/mod.rs"]
pub(crate) mod built_in;
pub(crate) mod output;
pub(crate) mod patience;
pub(crate) mod payload;
pub mod process;
