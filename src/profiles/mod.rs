//! What each provider calls things and does on apply, loaded from profiles.

mod attribute;
mod catalog;
mod condition;
mod dead_tables;
pub mod dependencies;
mod guess;
mod inheritance;
pub mod machines;
pub mod profile;
mod requirements;
pub mod scheduling;
mod scope;
pub mod signs;
pub mod storage;
pub mod storage_objects;
mod versions;

pub use attribute::{Attribute, Fragment, Names};
pub use catalog::{Catalog, ProfileError};
pub use condition::Condition;
pub use dead_tables::TableFlaw;
pub use inheritance::provider_of;
pub use profile::TypeProfile;
pub use scope::{AttributeOwner, Linked, Scope, Setting, Sides, Truth};
pub use versions::{LockError, ProviderVersion, VersionOrigin, Versions, parse_version, same_provider, short_name};
