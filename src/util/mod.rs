//! Helpers that know nothing of Terraform or Kubernetes.

#[cfg(test)]
pub mod generated;
pub mod grouping;
pub mod input;
pub mod paths;
pub mod process;
pub mod span;
pub mod text;
