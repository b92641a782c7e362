//! Nodes that can no longer join their cluster.

use super::{Breach, Charge, Subject, Violation};
use crate::impact::AccessLoss;
use crate::severity::Severity;
use crate::simulate::Outcome;

pub fn node_access_lost<'a>(loss: &'a AccessLoss<'a>, outcomes: &'a [Outcome<'a>]) -> Charge<'a> {
    let members: Vec<&Outcome<'_>> = loss.pools.iter().map(|(position, _)| &outcomes[*position]).collect();
    let has_nodes = members.iter().any(|member| !member.census.live.is_empty());
    let violation =
        Violation::new(Breach::NodeAccessLost(loss), if has_nodes { Severity::Error } else { Severity::Note });
    Charge { subject: Subject::Other { resource: loss.grant.resource, members }, violations: vec![violation] }
}
