//! Security as an axis of the matrix: the modes, the flaws to be refused, and rights.

mod flaw;
mod mode;
mod rights;

pub use flaw::Flaw;
pub use mode::{Mechanism, SecurityMode, Transport};
pub use rights::{Grant, Operation, Resource, Rights};

/// The user that clients log in as.
pub const CLIENT: &str = "client";

/// A user who may only describe topics.
pub const STRANGER: &str = "stranger";

/// Java clients ask for a ticket by the broker's host name and others by its address, so it has to be given as a name.
pub const HOST: &str = "localhost";
