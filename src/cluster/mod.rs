//! A dump, a snapshot or a live query becomes what lives on each pool.

mod dump;
mod error;
mod evidence;
mod facts;
mod index;
pub mod kubectl;
mod objects;
mod occupancy;
pub mod snapshot;
mod stranding;
mod volumes;

pub use error::DumpError;
pub use evidence::{Evidence, Trust, assess};
pub use facts::Facts;
pub use index::Index;
pub use occupancy::{Occupancy, VolumeAtRisk};

use crate::input;

/// Reads a kubectl dump or a snapshot.
pub fn read(bytes: &[u8]) -> Result<Facts, DumpError> {
    dump::parse(&input::decode(bytes)?)
}
