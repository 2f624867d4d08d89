//! Kafka's wire protocol: an observer that reads what brokers hold, and a tap that watches clients.

pub mod message;
pub mod names;
pub mod observer;
pub mod reader;
pub mod records;
pub mod tap;
pub mod trace;

use std::sync::{Mutex, MutexGuard};

use crate::lock::locked;

/// A mutex that outlives a panic.
#[derive(Default)]
struct Shared<T>(Mutex<T>);

impl<T> Shared<T> {
    fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    fn lock(&self) -> MutexGuard<'_, T> {
        locked(&self.0)
    }
}

/// The same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(9092);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
