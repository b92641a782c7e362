mod cli;
mod disruption;
mod explain;
mod finding;
mod fix;
mod forge;
#[cfg(fuzzing)]
pub mod fuzz;
mod impact;
mod inventory;
mod kubernetes;
mod policy;
mod profiles;
mod registry;
mod report;
mod rules;
mod severity;
mod simulate;
mod terraform;
mod util;

pub use cli::run;
