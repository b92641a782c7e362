//! Tests against real programs, all on loopback. A program that is missing fails its test.

#[path = "../support/mod.rs"]
mod support;

mod api_server;
mod ceph;
mod claims;
mod etcd;
mod gitea;
mod longhorn;
mod patches;
mod pipelines;
mod programs;
mod scheduler;
mod terraform;
