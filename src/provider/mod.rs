//! What each provider calls things and does on apply, loaded from profiles.

mod attribute;
mod catalog;
mod condition;
#[cfg(test)]
mod coverage;
pub mod profile;
pub mod storage;
mod versions;

pub use attribute::{Attribute, Names};
pub use catalog::{Catalog, TypeProfile};
pub use condition::{Scope, Sides, Truth};
pub use versions::{LockError, ProviderVersion, Versions, parse_version, short_name};
