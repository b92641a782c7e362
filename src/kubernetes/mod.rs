//! A dump, a snapshot or a live query becomes facts. This stage knows no plan.

pub mod dump_command;
mod error;
pub mod facts;
mod index;
mod join;
pub mod kubectl;
mod listed;
mod objects;
mod saved;
pub mod scheduling_spec;
pub mod snapshot;

pub use error::DumpError;
pub use facts::Facts;
pub use index::{Index, NodeId};
pub use saved::{Source, read};
