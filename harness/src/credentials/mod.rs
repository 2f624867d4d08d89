//! The run's own certificates, users and Kerberos realm.

mod certificates;
pub mod export;
pub mod kerberos;
mod keyring;
pub mod scram;
mod truststore;

pub use certificates::Identity;
pub use keyring::{Keyring, driver_environment};
