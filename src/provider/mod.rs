//! What each provider calls things and does on apply, loaded from profiles.

mod attribute;
mod catalog;
mod condition;
pub mod profile;
mod versions;

pub use attribute::{Attribute, Fragment, Names};
pub use catalog::{Catalog, ProfileError, TypeProfile};
pub use condition::{Owner, Scope, Setting, Sides, Truth};
pub use versions::{LockError, ProviderVersion, VersionOrigin, Versions, parse_version, same_provider, short_name};
