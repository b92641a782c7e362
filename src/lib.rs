//! Stops Terraform plans that destroy Kubernetes nodes or the data on them.
//!
//! The stable interface is the command line and its JSON report. The library
//! exposes only the program's entry point.

mod cli;
mod cluster;
mod config;
mod finding;
mod forge;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(test)]
mod generated;
mod input;
mod pool;
mod process;
mod provider;
mod report;
mod rules;
mod source;
mod span;
mod text;
mod tfplan;

pub use cli::run;
