//! `weak-evidence`: the cluster evidence is not good enough to lower a severity.

use super::messages::{evidence, phrases, procedure};
use super::repairs::{Choice, NoPatch, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes, Violation,
};
use crate::inventory::Pool;
use crate::inventory::live_nodes::EvidenceDoubt;
use crate::simulate::storage::Unlocated;
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::Change;

pub(super) const RULE: Definition =
    Definition { role: Role::Footnote, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

struct WeakEvidence<'a> {
    pool: &'a Pool<'a>,
    doubts: Vec<EvidenceDoubt<'a>>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let has_losses = !pool_change.impact.losses.is_empty();
    let observed = pool_change.live_nodes.observed.as_ref().filter(|_| has_losses || pool_change.pool.is_updated)?;
    let contents_matter = has_losses && pool_change.empty_reason().is_none();
    let forbidden =
        pool_change.contents.iter().flat_map(|contents| &contents.unlocated).filter_map(|doubt| match *doubt {
            Unlocated::Forbidden { system, kind } => Some(EvidenceDoubt::Forbidden { system, kind }),
            _ => None,
        });
    let of_contents = observed.content_doubts.iter().cloned().chain(forbidden).filter(|_| contents_matter);
    let doubts: Vec<_> = observed.count_doubts.iter().cloned().chain(of_contents).collect();
    (!doubts.is_empty())
        .then(|| Violation::new(Rule::WeakEvidence, Severity::Note, WeakEvidence { pool: pool_change.pool, doubts }))
}

impl Detail for WeakEvidence<'_> {
    fn message(&self, _: &Violation<'_>, _: &RootCauses<'_>) -> Message {
        let WeakEvidence { pool, ref doubts } = *self;
        let mut fix: Vec<Remedy> = doubts.iter().filter_map(|doubt| naming(pool, doubt)).collect();
        if doubts.len() > fix.len() {
            fix.push(Remedy::run(
                "Ask the plan's own cluster with --kube-context, or pass a whole and fresh snapshot of it:",
                ["poolguard snapshot --kube-context NAME > cluster.json".to_owned()],
            ));
        }
        Message {
            summary: format!("the cluster evidence is too weak to show that {} is safe", phrases::title(pool)),
            highlights: vec![Highlight::resource("judged by the plan")],
            reason: doubts.first().map(evidence::doubt),
            evidence: doubts.iter().map(evidence::doubt).collect(),
            fix,
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, _: RepairRequest<'s>) -> Choice<'s> {
        Err(NoPatch::NeedsDecision)
    }

    fn triggers(&self) -> Option<Vec<Change>> {
        Some(Vec::new())
    }
}

/// How to settle a doubt about which cluster the evidence is of.
fn naming(pool: &Pool<'_>, doubt: &EvidenceDoubt<'_>) -> Option<Remedy> {
    match doubt {
        EvidenceDoubt::NameAlone => Some(Remedy::say(format!(
            "If the evidence is of this pool's cluster, pass {}.",
            procedure::cluster_id_flag(pool)
        ))),
        EvidenceDoubt::AmbiguousCluster => {
            Some(Remedy::say("Give --cluster-id the cluster's full id, such as its ARN, or check its plan alone."))
        }
        EvidenceDoubt::Forbidden { kind, .. } => {
            Some(Remedy::say(format!("Let the role list {kind}, as deploy/cluster-role.yaml does.")))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn evidence_without_the_pools_nodes_is_in_doubt() {
        assert_eq!(
            cce_pool("a", 1).deleted().on([node("other", "1", "b")]).finds(Rule::WeakEvidence),
            [(Severity::Note, None)]
        );
        assert_eq!(cce_pool("a", 1).deleted().on([node("a", "1", "b")]).finds(Rule::WeakEvidence), []);
        assert_eq!(cce_pool("a", 1).deleted().finds(Rule::WeakEvidence), []);
    }
}
