//! The sentences and steps that several rules share.

pub mod budgets;
pub mod contents;
pub mod count_reset;
mod evacuation;
pub mod evidence;
pub mod machines;
pub mod pending;
pub mod phrases;
pub mod pool_loss;
pub mod procedure;
pub mod progress;
pub mod rehearsal;
pub mod rename;
pub mod room;
mod root_causes;
pub mod volumes;
