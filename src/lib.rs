mod audit;
mod cli;
mod disruption;
mod findings;
mod fix;
mod forge;
#[cfg(fuzzing)]
pub mod fuzz;
mod impact;
mod inventory;
mod kubernetes;
mod policy;
mod profiles;
mod report;
mod rules;
mod simulate;
mod terraform;
#[cfg(test)]
mod testing;
mod util;

pub use cli::run;
