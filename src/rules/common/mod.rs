//! What every rule is given, and what it gives back.

mod analysis;
mod context;
mod harm;
mod judge;
mod message;
mod registry;
mod root_causes;
mod severity;
mod violation;

pub use analysis::{Analysis, Data, EmptyReason, ObjectDeletion, PoolChange};
pub use context::{CommandWords, PlanContext};
pub use harm::Harm;
pub use judge::{Violations, judge};
pub use message::{Act, Aim, AtRisk, Message, Remedy, VolumeRow};
pub(super) use registry::registry;
pub use registry::{Check, Definition, Role, Supersedes};
pub use root_causes::{CauseKind, RootCause, RootCauses, has_drifted};
pub use severity::{FailOn, Level, Severity};
pub use violation::{Detail, Subject, Violation};
