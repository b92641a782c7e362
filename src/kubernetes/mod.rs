//! A dump, a snapshot or a live query becomes facts. This stage knows no plan.

mod dump;
mod error;
pub mod facts;
mod index;
pub mod kubectl;
mod listed;
mod objects;
pub mod scheduling_spec;
pub mod snapshot;
mod stream;

pub use error::DumpError;
pub use facts::Facts;
pub use index::{Index, NodeId};

use crate::util::input;

/// Reads a kubectl dump or a snapshot.
pub fn read(bytes: impl std::io::Read) -> Result<Facts, DumpError> {
    stream::read(input::decoded(bytes))
}
