//! Whether a cluster keeps its control plane and some workers while its nodes go or restart. It needs no evidence.

mod members;
mod quorum;
mod restarts;

use std::collections::HashMap;

pub(super) use members::ShownMembers;
pub(super) use quorum::by_evidence as quorum_by_evidence;
pub use quorum::{LostQuorum, MemberSource};
pub use restarts::RestartReach;

use crate::disruption::{Disruption, GroupId};
use crate::kubernetes::Index;

pub struct Availability<'f> {
    pub lost_quorums: Vec<LostQuorum<'f>>,
    /// The groups whose restart is part of one that takes too much at once.
    pub wide_restarts: HashMap<GroupId, RestartReach>,
}

pub fn availability<'f>(disruption: &Disruption, index: Option<&Index<'f>>) -> Availability<'f> {
    Availability { lost_quorums: quorum::lost(disruption, index), wide_restarts: restarts::wide(disruption, index) }
}
