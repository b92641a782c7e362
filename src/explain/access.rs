//! The words for nodes that can no longer join their cluster.

use super::phrases::title;
use crate::finding::{Remedy, Words};
use crate::impact::AccessLoss;
use crate::simulate::Outcome;
use crate::terraform::highlight::{Mark, Shown};
use crate::util::text::listed;

/// `members` are the pools of `loss`, in its order.
pub fn node_access_lost(loss: &AccessLoss<'_>, members: &[&Outcome<'_>]) -> Words {
    let profile = loss.grant.profile;
    let pools = listed(members.iter().map(|member| title(member.pool)));
    let uses = members
        .iter()
        .zip(&loss.pools)
        .map(|(member, (_, role))| format!("{} stays, and its nodes join as {role}.", member.pool.resource.address));
    let hedge = if profile.unverified { "Not verified; inferred from" } else { "Source:" };
    let label = format!("takes the {} away", profile.gives);
    Words {
        summary: format!("the nodes of {pools} lose the {} by which they join the cluster", profile.gives),
        marks: vec![match &profile.list {
            Some(list) if loss.grant.resource.after.parts().next().is_some() => Mark { path: list.path(), shown: Shown::Value("...".to_owned()), ..Mark::resource(&label) },
            _ => Mark::resource(&label),
        }],
        effect: "The nodes keep running, but the control plane no longer accepts them. They turn NotReady, and their pods are evicted.".to_owned(),
        evidence: uses.chain([format!("{hedge} {}", profile.source)]).collect(),
        fix: vec![Remedy::say(&profile.fix)],
        at_risk: Some("every pod on those nodes"),
        ..Words::default()
    }
}
