//! The Kafka releases that kmatrix knows of.

use super::Metadata;
use crate::version::Version;

/// The newest known release of each line, oldest line first.
pub fn lines() -> Vec<Version> {
    todo!()
}

/// Every known release, oldest first.
pub fn all() -> Vec<Version> {
    todo!()
}

/// The metadata modes that a release can run in; the first is its default.
pub fn metadata_modes(_version: &Version) -> &'static [Metadata] {
    todo!()
}
