//! Kafka's wire protocol: an observer that reads what brokers hold, and a tap that watches clients.

pub mod names;
pub mod observer;
pub mod reader;
pub mod records;
pub mod tap;
pub mod trace;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A mutex that outlives a panic, so that one cell's bug does not take down the cluster that it shares.
#[derive(Default)]
struct Shared<T>(Mutex<T>);

impl<T> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
