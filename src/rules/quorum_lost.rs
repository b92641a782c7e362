//! `quorum-lost`: the members of etcd that are Ready, and that apply leaves alone, are no majority.

use super::messages::phrases::{self, title};
use super::messages::{machines, pool_loss, procedure};
use super::repairs::{self, Choice, NoPatch, RepairRequest};
use super::{
    Analysis, Check, Definition, Detail, Message, PoolChange, Remedy, Role, RootCauses, Rule, Severity, Subject,
    Supersedes, Violation,
};
use crate::disruption::HostPlace;
use crate::impact::{Cause, NodeFate};
use crate::inventory::{Forcing, Machine};
use crate::simulate::{LostQuorum, MemberSource};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Change, Resource};
use crate::util::text::{counted, listed};

pub(super) const RULE: Definition =
    Definition { role: Role::Consequence, supersedes: Supersedes::Nothing, checks: &[Check::Others(check)] };

struct QuorumLost<'a> {
    lost: &'a LostQuorum<'a>,
    /// The members that go are either of these.
    pools: Vec<&'a PoolChange<'a>>,
    disks: Vec<&'a Resource>,
}

/// Its subject is no pool, so that no drain lowers it.
fn check<'a>(analysis: &'a Analysis<'a>) -> Vec<(Subject<'a>, Violation<'a>)> {
    let found = |lost: &'a LostQuorum<'a>| {
        let mut detail = QuorumLost { lost, pools: Vec::new(), disks: Vec::new() };
        for place in &lost.going {
            match place {
                HostPlace::Group(position) => detail.pools.push(&analysis.pools[*position]),
                HostPlace::Disk(position) => {
                    detail.disks.extend(position.map(|own| analysis.deletions[own].object.resource))
                }
            }
        }
        let resource = detail.pools.first().map(|first| first.pool.resource).or(detail.disks.first().copied())?;
        let is_guess = |member: &&PoolChange<'_>| member.pool.machine.as_ref().is_some_and(Machine::is_guess);
        let severity = Severity::error_if(!detail.disks.is_empty() || !detail.pools.iter().all(is_guess));
        let subject = Subject::Other { resource, members: detail.pools.clone() };
        Some((
            subject,
            Violation { nodes_removed_max: Some(lost.destroyed), ..Violation::new(Rule::QuorumLost, severity, detail) },
        ))
    };
    analysis.lost_quorums.iter().filter_map(found).collect()
}

impl Detail for QuorumLost<'_> {
    fn message(&self, _: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let lost = self.lost;
        let names = self.pools.iter().map(|member| title(member.pool));
        let names = listed(names.chain(self.disks.iter().map(|disk| disk.address.clone())));
        let down = (!lost.down.is_empty()).then(|| format!("Not Ready now: {}.", listed(&lost.down)));
        let needs =
            format!("With {}, etcd needs {} for every write.", counted(lost.members, "member"), lost.majority());
        Message {
            summary: summary(lost, &names),
            highlights: self.highlights(causes),
            effect: effect(lost).to_owned(),
            evidence: [Some(needs), down, source(lost).map(str::to_owned)].into_iter().flatten().collect(),
            next: (lost.is_for_good() && lost.down.is_empty() && self.pools.is_empty()).then(|| {
                Remedy::say("Do not apply this. Take a snapshot of etcd, add new members, and take the old ones out one at a time.")
            }),
            fix: self.steps(causes),
            at_risk: Some(if lost.is_for_good() { "every Kubernetes object" } else { "the Kubernetes API" }),
            ..Message::default()
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        repairs::of_pool(self.pools.first().ok_or(NoPatch::NeedsDecision)?, request)
    }

    fn triggers(&self) -> Option<Vec<Change>> {
        let first = self.pools.first()?;
        Some(first.changes_at(first.impact.losses.iter().flat_map(|loss| &loss.paths)))
    }

    /// A waiver for an outage does not cover a loss.
    fn affected(&self) -> Vec<String> {
        let disks = self.disks.iter().map(|disk| disk.address.clone());
        disks.chain([if self.lost.is_for_good() { "loss" } else { "outage" }.to_owned()]).collect()
    }
}

impl QuorumLost<'_> {
    fn highlights(&self, causes: &RootCauses<'_>) -> Vec<Highlight> {
        let Some(first) = self.pools.first() else { return pool_loss::of_forcing(causes.subject, causes) };
        let marks = first.impact.losses.iter().flat_map(|loss| {
            let label =
                if matches!(loss.cause, Cause::Roll(_)) { "shown as an update in place" } else { "forces replacement" };
            phrases::loss_highlights(first.pool, loss, label)
        });
        pool_loss::or_whole_resource(marks.collect(), &pool_loss::why(causes.subject, &[] as &[Forcing], causes))
    }

    fn steps(&self, causes: &RootCauses<'_>) -> Vec<Remedy> {
        let heal = (!self.lost.down.is_empty()).then(|| {
            Remedy::say(format!("First bring {} back, or replace that member alone.", listed(&self.lost.down)))
        });
        let restarts =
            |member: &&&PoolChange<'_>| member.impact.losses.iter().all(|loss| loss.fate == NodeFate::Restarted);
        let own = match self.pools.first() {
            _ if self.lost.members <= 2 && self.lost.destroyed > 0 && self.pools.len() <= 1 => {
                let grow = Remedy::say(
                    "First add members until there are three, or plan to restore the snapshot on the new machine.",
                );
                [procedure::undo(causes.subject, causes), vec![machines::snapshot(), grow]].concat()
            }
            Some(first) if restarts(&first) => machines::restart_in_turn(first),
            Some(first) if first.pool.profile.is_one_machine() => procedure::undo_or_migrate(first, causes),
            _ => {
                let in_turn =
                    Remedy::say("Add the new members first, and take the old ones out of etcd one at a time.");
                [procedure::undo(causes.subject, causes), vec![machines::snapshot(), in_turn]].concat()
            }
        };
        heal.into_iter().chain(own).collect()
    }
}

fn summary(lost: &LostQuorum<'_>, names: &str) -> String {
    let verb = match (lost.destroyed, lost.restarted) {
        (_, 0) => "destroys",
        (0, _) => "restarts",
        _ => "destroys or restarts",
    };
    if lost.source == MemberSource::LoneServer {
        return format!("apply {verb} {names}, the cluster's only server");
    }
    let taken = match lost.destroyed + lost.restarted {
        1 if lost.members == 1 => "its only member".to_owned(),
        taken if taken == lost.members => format!("all {taken} of its members"),
        taken => format!("{taken} of its {} members", lost.members),
    };
    let down = match lost.down.len() {
        0 => String::new(),
        1 => ", and 1 is down already".to_owned(),
        down => format!(", and {down} are down already"),
    };
    let loses = if lost.is_certain { "loses" } else { "may lose" };
    let time = if lost.is_for_good() { "for good" } else { "for a time" };
    format!("etcd {loses} its quorum {time}: apply {verb} {taken} ({names}){down}")
}

fn effect(lost: &LostQuorum<'_>) -> &'static str {
    match lost.source {
        _ if !lost.is_for_good() => {
            "This is an outage: the API takes no writes until a majority is back with its disks. A drain does not protect etcd."
        }
        MemberSource::LoneServer => {
            "Unless its database is outside, every Kubernetes object is lost with it, and so are the snapshots on its disk."
        }
        _ if lost.destroyed == lost.members => {
            "This is a loss: every Kubernetes object is gone, unless a snapshot is kept elsewhere. A drain does not protect etcd."
        }
        _ => {
            "This is a loss: writes stop until etcd is restored from a snapshot or a survivor. New machines cannot join without a quorum."
        }
    }
}

fn source(lost: &LostQuorum<'_>) -> Option<&'static str> {
    match lost.source {
        MemberSource::Evidence => Some("The cluster shows which nodes run etcd."),
        MemberSource::Plan => Some("The plan says which machines or disks hold etcd."),
        MemberSource::ControlPlane => Some("Nothing shows where etcd runs, so the control plane is taken to run it."),
        MemberSource::LoneServer => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    fn members(all: usize, edit: impl Fn(usize, TestPlan) -> TestPlan) -> TestPlan {
        let member = |number: usize| edit(number, server(&format!("cp{number}"), "control_plane_node"));
        (1..all).map(member).fold(member(0), TestPlan::and)
    }

    #[test]
    fn it_fires_once_exactly_when_no_majority_is_left() {
        for (all, most_to_spare) in [(1, 0), (2, 0), (3, 1), (4, 1), (5, 2)] {
            for going in 1..=all {
                let plan = members(all, |number, server| if number < going { server.deleted() } else { server });
                let expected = Vec::from_iter((going > most_to_spare).then_some((Severity::Error, Some(going as u64))));
                assert_eq!(plan.finds(Rule::QuorumLost), expected, "{going} of {all}");
            }
        }
    }

    #[test]
    fn a_restart_is_an_outage_and_new_machines_do_not_count() {
        let resized = members(3, |_, server| server.after("server_type", json!("cx43")));
        resized.analyse(|analysis| assert!(!analysis.lost_quorums[0].is_for_good()));
        let swapped = members(6, |number, server| if number < 3 { server.deleted() } else { server.created() });
        swapped.analyse(|analysis| assert!(analysis.lost_quorums[0].is_for_good()));
    }

    #[test]
    fn two_clusters_in_one_plan_are_counted_apart() {
        let labels = |number: usize| json!({ "cluster": format!("c{}", number / 3), "role": "control-plane" });
        let in_two = |going: [usize; 2]| {
            let edit = |number, server: TestPlan| server.both("labels", labels(number));
            members(
                6,
                |number, server| {
                    if going.contains(&number) { edit(number, server).deleted() } else { edit(number, server) }
                },
            )
        };
        assert_eq!(in_two([0, 3]).finds(Rule::QuorumLost), []);
        assert_eq!(in_two([3, 4]).finds(Rule::QuorumLost), [(Severity::Error, Some(2))]);
    }
}
