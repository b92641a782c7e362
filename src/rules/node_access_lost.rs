//! `node-access-lost`: a pool stays, but loses the role or mapping by which its nodes join the cluster.

use super::messages::phrases::title;
use super::messages::volumes;
use super::repairs::{Choice, NoPatch, RepairRequest};
use super::{
    Analysis, AtRisk, Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity,
    Subject, Supersedes, Violation,
};
use crate::impact::AccessLoss;
use crate::terraform::highlight::{Highlight, ShownValue};
use crate::util::text::listed;

pub(super) const RULE: Definition =
    Definition { role: Role::Consequence, supersedes: Supersedes::Nothing, checks: &[Check::Others(check)] };

struct NodeAccessLost<'a> {
    loss: &'a AccessLoss<'a>,
    /// The pools of `loss`, in its order.
    members: Vec<&'a PoolChange<'a>>,
}

fn check<'a>(analysis: &'a Analysis<'a>) -> Vec<(Subject<'a>, Violation<'a>)> {
    let found = |loss: &'a AccessLoss<'a>| {
        let members: Vec<&PoolChange<'_>> = loss.pools.iter().map(|(position, _)| &analysis.pools[*position]).collect();
        let has_nodes = members.iter().any(|member| !member.live_nodes.count.is_empty());
        let severity = if has_nodes { Severity::Error } else { Severity::Note };
        let subject = Subject::Other { resource: loss.grant.resource, members: members.clone() };
        (subject, Violation::new(Rule::NodeAccessLost, severity, NodeAccessLost { loss, members }))
    };
    analysis.lost_access.iter().map(found).collect()
}

impl Detail for NodeAccessLost<'_> {
    fn message(&self, _: &Violation<'_>, _: &RootCauses<'_>) -> Message {
        let NodeAccessLost { loss, ref members } = *self;
        let profile = loss.grant.profile;
        let pools = listed(members.iter().map(|member| title(member.pool)));
        let uses = members.iter().zip(&loss.pools).map(|(member, (_, role))| {
            format!("{} stays, and its nodes join as {role}.", member.pool.resource.address)
        });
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

    fn repair<'s>(&'s self, _: RepairRequest<'s>) -> Choice<'s> {
        Err(NoPatch::NeedsDecision)
    }

    fn at_risk(&self) -> Option<AtRisk> {
        let volumes = self.members.iter().flat_map(|member| member.contents).flat_map(|contents| &contents.volumes);
        Some(AtRisk { volumes: volumes.map(volumes::row).collect(), ..AtRisk::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn it_fires_only_for_a_pool_that_stays_and_has_nodes() {
        assert_eq!(
            access_entry().deleted().and(eks_pool("a", 2)).finds(Rule::NodeAccessLost),
            [(Severity::Error, None)]
        );
        assert_eq!(
            access_entry().deleted().and(eks_pool("a", 0)).live(0).finds(Rule::NodeAccessLost),
            [(Severity::Note, None)]
        );
        assert_eq!(access_entry().deleted().and(eks_pool("a", 2).deleted()).finds(Rule::NodeAccessLost), []);
    }
}
