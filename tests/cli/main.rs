//! Tests of the binary that need nothing but Rust.

#[path = "../support/mod.rs"]
mod support;

mod audit;
mod causes;
mod clouds;
mod comment;
mod configuration;
mod corpus;
mod dumps;
mod evidence;
mod fix;
mod formats;
mod impact;
mod init;
mod inputs;
mod machines;
mod manual;
mod moves;
mod origins;
mod patch_properties;
mod patch_secrets;
mod profiles;
mod properties;
mod rehearsal;
mod rules;
mod secrets;
mod short_report;
mod small_cluster;
mod sources;
mod spare_pools;
mod staged_roots;
mod stages;
mod storage;
mod storage_deletions;
mod stored;
mod triage;
mod types;
mod updates;
mod waive;
