//! Security as an axis of the matrix.

mod mode;

pub use mode::{Mechanism, SecurityMode, Transport};
