mod cause;
mod census;
mod cli;
mod cluster;
mod config;
mod explain;
mod finding;
mod fix;
mod forge;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(test)]
mod generated;
mod grouping;
mod impact;
mod init;
mod input;
mod mark;
mod outcome;
mod pool;
mod process;
mod provider;
mod registry;
mod report;
mod rules;
mod severity;
mod source;
mod span;
mod storage_facts;
mod text;
mod tfplan;
mod triage;

pub use cli::run;
