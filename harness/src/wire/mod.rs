//! Kafka's wire protocol: an observer that reads what brokers hold, and a tap that watches clients.

pub mod names;
pub mod observer;
pub mod records;
pub mod tap;
pub mod trace;
