//! Tells a team, with evidence from real brokers, whether its Kafka client works against its Kafka.
//!
//! Data flows one way: `spec` → `plan` → `run` → `history` → `verdict` → `report`.
//! `docs/architecture.md` describes each stage.

pub mod application;
pub mod cli;
pub mod cluster;
pub mod compare;
pub mod driver;
pub mod feature;
pub mod history;
pub mod import;
pub mod incident;
mod lock;
pub mod machine;
pub mod offsets;
pub mod plan;
pub mod project;
pub mod report;
pub mod run;
pub mod security;
pub mod settings;
pub mod spec;
pub mod supply;
pub mod upgrade;
pub mod verdict;
pub mod version;
pub mod wire;
