//! Nodes that can no longer join their cluster.

use super::PoolChange;
use super::{Breach, Subject, Violation, Violations};
use crate::impact::AccessLoss;
use crate::severity::Severity;

pub fn node_access_lost<'a>(loss: &'a AccessLoss<'a>, outcomes: &'a [PoolChange<'a>]) -> Violations<'a> {
    let members: Vec<&PoolChange<'_>> = loss.pools.iter().map(|(position, _)| &outcomes[*position]).collect();
    let has_nodes = members.iter().any(|member| !member.live_nodes.count.is_empty());
    let violation =
        Violation::new(Breach::NodeAccessLost(loss), if has_nodes { Severity::Error } else { Severity::Note });
    Violations { subject: Subject::Other { resource: loss.grant.resource, members }, violations: vec![violation] }
}
