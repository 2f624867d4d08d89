//! Security as an axis of the matrix: the modes, and the run's own certificates, users and realm.

mod certificates;
pub mod export;
mod flaw;
pub mod kerberos;
mod keyring;
mod mode;
mod rights;
pub mod scram;
mod truststore;

pub use certificates::Identity;
pub use flaw::Flaw;
pub use keyring::{CLIENT, Keyring, STRANGER, driver_environment};
pub use mode::{Mechanism, SecurityMode, Transport};
pub use rights::{Grant, Operation, Resource, Rights};
