//! `scale-down`: the diff itself takes nodes away.

use super::messages::phrases::{nodes, title};
use super::messages::{contents, phrases, procedure};
use super::repairs::{Choice, RepairRequest};
use super::{
    Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Supersedes, Violation,
    repairs,
};
use crate::impact::{Cause, Confidence, Extent, Loss};
use crate::inventory::{DeclaredIn, Pool};
use crate::terraform::plan::Path;
use crate::util::text::listed;

pub(super) const RULE: Definition =
    Definition { role: Role::Cause, supersedes: Supersedes::Nothing, checks: &[Check::Pool(check)] };

struct ScaleDown<'a> {
    pool_change: &'a PoolChange<'a>,
}

fn check<'a>(pool_change: &'a PoolChange<'a>) -> Option<Violation<'a>> {
    let cuts = pool_change.impact.losses_by(|cause| {
        matches!(cause, Cause::CountLowered { .. } | Cause::ZonesDropped | Cause::MaximumLowered { .. })
    });
    let is_error = cuts.iter().any(|cut| is_drastic(cut)) || pool_change.data().is_some();
    Violation::of_losses(Rule::ScaleDown, Severity::error_if(is_error), ScaleDown { pool_change }, pool_change, cuts)
}

/// Whether it may leave no node, or takes back what an autoscaler found necessary.
fn is_drastic(cut: &Loss<'_>) -> bool {
    matches!(cut.extent, Extent::All | Extent::Any { kept: None }) || cut.grown_from().is_some()
}

impl Detail for ScaleDown<'_> {
    fn message(&self, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let ScaleDown { pool_change } = *self;
        let (pool, cuts) = (pool_change.pool, &violation.losses);
        let growth = cuts.iter().find_map(|cut| cut.grown_from());
        let growth = growth.map(|count| {
            format!("The pool has grown from {} outside Terraform, and this takes that back.", nodes(pool, count))
        });
        let removes = format!("Apply removes {}.", phrases::some_nodes(pool_change, violation.nodes_removed_max));
        let removal =
            pool.profile.advice.shrink.as_deref().unwrap_or("Remove each drained node in the cloud's console.");
        let by_hand = Remedy::run(
            format!("To shrink the pool, choose the nodes yourself and drain them. {removal} Then make the edit."),
            ["kubectl drain NODE --ignore-daemonsets --delete-emptydir-data".to_owned()],
        );
        let keep = match cuts[0].paths.first() {
            _ if pool.declared_in == DeclaredIn::Request => None,
            Some(path) => Some(keep_the_nodes(pool, path, causes)),
            None => Some(
                Remedy::say(format!(
                    "If this was not meant, put {} back.",
                    phrases::asking_attributes(pool, &cuts[..1])
                ))
                .backing_out(),
            ),
        };
        let only_drops_zones = cuts.iter().all(|cut| matches!(cut.extent, Extent::Zones(_)));
        Message {
            summary: format!("{} {}", title(pool), cut(pool, cuts[0])),
            highlights: cuts.iter().flat_map(|cut| phrases::loss_highlights(pool, cut, "takes nodes away")).collect(),
            effect: phrases::sentences(
                [&removes].into_iter().chain(pool.profile.size.shrink.iter().filter(|_| !only_drops_zones)),
            ),
            evidence: [
                vec![phrases::live_count(pool_change)],
                Vec::from_iter(growth.clone()),
                contents::grounds(pool_change),
                contents::occupants(pool_change),
            ]
            .concat(),
            reason: growth.clone().or_else(|| pool.profile.size.shrink.clone().filter(|_| !only_drops_zones)),
            fix: keep.into_iter().chain(procedure::move_data(pool_change)).chain([by_hand]).collect(),
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_pool(self.pool_change, request)
    }
}

/// What one cut does to the pool, as a verb phrase.
fn cut(pool: &Pool<'_>, cut: &Loss<'_>) -> String {
    let zones = pool.old.size.zone_factor();
    let kept = match &cut.extent {
        Extent::Zones(_) if cut.confidence != Confidence::Certain => {
            return "may lose zones, which are unknown until apply".to_owned();
        }
        Extent::Zones(_) if pool.old.size.zones_are_sensitive => return "loses its nodes in a zone".to_owned(),
        Extent::Zones(dropped) => return format!("loses its nodes in {}", listed(dropped)),
        Extent::Any { kept: None } => {
            return "is scaled to a count that is unknown until apply, and may be 0".to_owned();
        }
        Extent::Any { kept: Some(kept) } => *kept,
        Extent::All => 0,
    };
    match cut.cause {
        Cause::MaximumLowered { .. } if cut.confidence != Confidence::Certain => {
            "gets a maximum that is unknown until apply".to_owned()
        }
        Cause::MaximumLowered { .. } => format!("is capped at {}", nodes(pool, kept)),
        _ if zones > 1 => format!("is scaled down to {} in each zone", nodes(pool, kept / zones)),
        _ => format!("is scaled down to {}", nodes(pool, kept)),
    }
}

fn keep_the_nodes(pool: &Pool<'_>, path: &Path, causes: &RootCauses<'_>) -> Remedy {
    match procedure::installed_module(pool) {
        _ if !repairs::autoscaler_owns(pool, path) => {
            let undo = causes.undo().into_iter().next();
            undo.unwrap_or_else(|| Remedy::say(format!("If this was not meant, put {path} back.")).backing_out())
        }
        Some(note) => Remedy::say(format!("{note} If the autoscaler grew the pool, pass the module the live count.")),
        None => Remedy::ignore("If the autoscaler grew the pool, leave the count to it.", vec![path.clone()]),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn it_is_an_error_if_it_may_leave_no_node() {
        let pool = || gke_pool("a", &["b", "c"], 3);
        assert_eq!(pool().after("node_count", json!(2)).finds(Rule::ScaleDown), [(Severity::Warning, Some(2))]);
        assert_eq!(pool().after("node_count", json!(0)).finds(Rule::ScaleDown), [(Severity::Error, Some(6))]);
        assert_eq!(pool().unknown("node_count").finds(Rule::ScaleDown), [(Severity::Error, Some(6))]);
        assert_eq!(pool().after("node_count", json!(4)).finds(Rule::ScaleDown), []);
    }

    #[test]
    fn it_is_an_error_if_a_node_that_may_go_holds_data() {
        let shrunk = || gke_pool("a", &["b"], 2).after("node_count", json!(1));
        let nodes = || [node("a", "1", "b"), node("a", "2", "b")];
        assert_eq!(shrunk().on(nodes()).finds(Rule::ScaleDown), [(Severity::Warning, Some(1))]);
        assert_eq!(
            shrunk().on(nodes()).on([local_volume("data", "a1")]).finds(Rule::ScaleDown),
            [(Severity::Error, Some(1))]
        );
    }
}
