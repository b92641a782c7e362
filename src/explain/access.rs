//! The words for nodes that can no longer join their cluster.

use super::phrases::title;
use crate::finding::{Message, Remedy};
use crate::impact::AccessLoss;
use crate::rules::PoolChange;
use crate::terraform::highlight::{Highlight, ShownValue};
use crate::util::text::listed;

/// `members` are the pools of `loss`, in its order.
pub fn node_access_lost(loss: &AccessLoss<'_>, members: &[&PoolChange<'_>]) -> Message {
    let profile = loss.grant.profile;
    let pools = listed(members.iter().map(|member| title(member.pool)));
    let uses = members
        .iter()
        .zip(&loss.pools)
        .map(|(member, (_, role))| format!("{} stays, and its nodes join as {role}.", member.pool.resource.address));
    let hedge = if profile.unverified { "Not verified; inferred from" } else { "Source:" };
    let label = format!("takes the {} away", profile.gives);
    Message {
        summary: format!("the nodes of {pools} lose the {} by which they join the cluster", profile.gives),
        highlights: vec![match &profile.list {
            Some(list) if loss.grant.resource.after.parts().next().is_some() => Highlight { path: list.path(), shown: ShownValue::Value("...".to_owned()), ..Highlight::resource(&label) },
            _ => Highlight::resource(&label),
        }],
        effect: "The nodes keep running, but the control plane no longer accepts them. They turn NotReady, and their pods are evicted.".to_owned(),
        evidence: uses.chain([format!("{hedge} {}", profile.source)]).collect(),
        fix: vec![Remedy::say(&profile.fix)],
        at_risk: Some("every pod on those nodes"),
        ..Message::default()
    }
}
