//! Small plans and clusters for unit tests. It exists only in test builds.

mod cluster;
mod plan;

pub use cluster::*;
pub use plan::*;
