//! Matrices and scenarios as they are written, with errors that point at the line.

pub(crate) mod application;
pub(crate) mod built_in;
mod fault_sweep;
pub(crate) mod matrix;
mod references;
pub mod template;
