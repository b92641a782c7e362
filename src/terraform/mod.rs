//! The plan as typed changes, its secrets and references, and the `.tf` files. It knows no pools.

pub mod hcl;
pub mod highlight;
pub mod plan;
pub mod references;
