//! YAML files as typed values, with errors that point at the user's line.

pub mod built_in;
mod error;
pub mod limits;
pub mod matrix;
mod references;
pub mod scenario;
pub mod schema;
mod step_text;
pub mod template;
pub mod units;
pub mod yaml;

pub use error::{InputError, Place, Problem, Source, suggest};
