//! Tests of the binary that need nothing but the binary.
mod init;
mod stored_runs;
