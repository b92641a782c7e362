//! What to do about each damage, and which damages have the same remedy.

use std::collections::BTreeSet;
use std::mem::{Discriminant, discriminant};

use super::concerns::Instance;
use super::damage::{Damage, DirectoryKind, Effect};
use super::judge::Relevance;
use super::scenario::ScenarioKind;
use crate::profiles::storage::{Keeps, STORAGE};
use crate::rules::messages::{budgets, pending, room};
use crate::simulate::LostQuorum;
use crate::simulate::rehearsal::{EvictionRefusal, PendingReason, UnschedulableWorkload};
use crate::simulate::storage::{DataKind, Obstacle, VolumeOutcome};
use crate::util::grouping::distinct_by;
use crate::util::text::{counted, listed};

/// Damages of one cause have one remedy.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Cause<'f> {
    Copies(Copies<'f>),
    Directory(DirectoryKind),
    Pending(Discriminant<PendingReason<'f>>),
    Budget(Discriminant<EvictionRefusal>, Option<&'static str>),
    Room(Obstacle),
    Outage { has_replicas: bool },
    Other(Discriminant<Damage<'f>>),
}

/// Who could keep more copies of a volume.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Copies<'f> {
    ByApplication(&'f str),
    BySystem(&'f str),
    Nobody,
}

pub(super) fn cause<'f>(damage: &Damage<'f>) -> Cause<'f> {
    match damage {
        Damage::Volume(volume) => Cause::Copies(copies(volume)),
        Damage::Directory { kind, .. } => Cause::Directory(*kind),
        Damage::Stranded(one) => Cause::Pending(discriminant(&one.reason)),
        Damage::Blocked(drain, _) => {
            Cause::Budget(discriminant(&drain.refusal), drain.lift.map(|lift| lift.operator.by.as_str()))
        }
        Damage::Unplaced(replica) => Cause::Room(replica.obstacle),
        Damage::AllReplicasDown { replicas, .. } => Cause::Outage { has_replicas: *replicas > 1 },
        other => Cause::Other(discriminant(other)),
    }
}

fn copies<'f>(volume: &VolumeOutcome<'f>) -> Copies<'f> {
    let owner = volume.owner.name;
    match (volume.application, STORAGE.system_named(owner)) {
        (Some(application), _) => Copies::ByApplication(application),
        (None, Some(system)) if system.keeps == Keeps::Replicas => Copies::BySystem(owner),
        _ if volume.kind == DataKind::Service => Copies::ByApplication(owner),
        _ => Copies::Nobody,
    }
}

pub(super) fn of(group: &[Instance<'_, '_>]) -> String {
    let (kind, place) = (group[0].scenario.kind, group[0].scenario.kind.place());
    match &group[0].judged.damage {
        Damage::Volume(volume)
            if volume.kind == DataKind::Service
                && matches!(copies(volume), Copies::ByApplication(_))
                && kind != ScenarioKind::Now =>
        {
            format!("Spread the members so that no {place} has half of them.")
        }
        Damage::Volume(volume) => of_volume(copies(volume), kind, group[0].judged.damage.effect()),
        Damage::Directory { kind: DirectoryKind::EmptyDir, .. } => {
            "Move the data to a PersistentVolumeClaim.".to_owned()
        }
        Damage::Directory { kind: DirectoryKind::Monitoring, .. } => {
            "If it matters, turn on persistence in the chart.".to_owned()
        }
        Damage::Directory { .. } => {
            "Move the data to a claim. If it can be made again, list the workload under audit-ignore.".to_owned()
        }
        Damage::System { name, .. } => of_volume(Copies::BySystem(name), kind, Effect::Lost),
        Damage::NodeDown(_) => "Repair or replace what is down.".to_owned(),
        Damage::BarePod(_) => "If it has to come back, run it from a Deployment or a Job.".to_owned(),
        Damage::Quorum(lost) => of_quorum(lost, place),
        Damage::Stranded(one) => of_pending(one, group),
        Damage::CutOff { .. } => "Run a second node in the zone of each disk.".to_owned(),
        Damage::Blocked(drain, obstacle) => {
            let others = if group.len() > 1 && drain.lift.is_none() { " Do likewise for the others." } else { "" };
            budgets::remedy(drain, *obstacle) + others
        }
        Damage::Unplaced(replica) => room::remedy(replica.obstacle).to_owned(),
        Damage::AllReplicasDown { .. } if kind == ScenarioKind::Roll => {
            "Run two replicas or more, under a disruption budget.".to_owned()
        }
        Damage::AllReplicasDown { replicas: ..2, .. } => format!("Run a second replica, in another {place}."),
        Damage::AllReplicasDown { .. } => format!("Spread the replicas by {place}, with topologySpreadConstraints."),
    }
}

fn of_volume(copies: Copies<'_>, kind: ScenarioKind, effect: Effect) -> String {
    match (copies, kind) {
        (_, ScenarioKind::Now) if effect == Effect::Lost => "Restore each from a backup, or delete its claim.".to_owned(),
        (_, ScenarioKind::Now) => {
            "Delete no node and no disk. Bring back the nodes that hold the copies, or salvage one that has failed.".to_owned()
        }
        (Copies::Nobody, _) => {
            "Move the data to a replicated or network volume. If the application copies it, list the claim under audit-ignore."
                .to_owned()
        }
        (Copies::BySystem(system), ScenarioKind::Roll) => format!(
            "Have {system} keep a copy {}. If you move the data before each roll, use --survive now,node.",
            kind.elsewhere()
        ),
        (Copies::BySystem(system), _) => format!("Have {system} keep a healthy copy {}.", kind.elsewhere()),
        (Copies::ByApplication(application), _) if effect == Effect::MayBeLost => format!(
            "See that {application} has each write {} before it confirms it. Then list the claims under audit-ignore.",
            kind.elsewhere()
        ),
        (Copies::ByApplication(application), _) => format!("Have {application} keep a member {}.", kind.elsewhere()),
    }
}

fn of_quorum(lost: &LostQuorum<'_>, place: &str) -> String {
    match () {
        _ if !lost.down.is_empty() => "Bring the members back that are down, or replace them.".to_owned(),
        _ if lost.members < 3 => {
            "Run three control-plane nodes, and keep a snapshot of the database elsewhere.".to_owned()
        }
        _ => format!("Spread the members so that no {place} has half of them."),
    }
}

fn of_pending(first: &UnschedulableWorkload<'_>, group: &[Instance<'_, '_>]) -> String {
    let kind = group[0].scenario.kind;
    let advice = match first.reason {
        PendingReason::NoNode if matches!(kind, ScenarioKind::Pool | ScenarioKind::Zone) => {
            return format!("Run nodes {}.", kind.elsewhere());
        }
        PendingReason::NoNode => "Add a node, or uncordon one.",
        PendingReason::Label(_) => "Add a node with the labels that they select, or select less.",
        PendingReason::Volume(_) if kind == ScenarioKind::Zone => {
            "Keep a copy of the data in a second zone, by the application or on a regional disk."
        }
        PendingReason::Volume(volume) if !volume.zones.is_empty() => {
            return format!("Add a node in {}.", listed(zones_of_volumes(group)));
        }
        PendingReason::Volume(_) => "Run another node that can attach each volume.",
        PendingReason::Taint(_) => "Add a node without that taint, or let them tolerate it.",
        PendingReason::Port(_) => "Add a spare node, since each pod needs one of its own.",
        PendingReason::Spread(_) => "Keep spare room in each domain, or make the spread ScheduleAnyway.",
        PendingReason::Affinity(_) => {
            "Keep room beside the pods that they must be near, or make the affinity a preference."
        }
        PendingReason::AntiAffinity(_) => "Run more nodes than replicas, or make the anti-affinity a preference.",
        PendingReason::Room { per_node: 0, .. } => {
            "Add a node that is large enough for one such pod, or lower its requests."
        }
        PendingReason::Room { .. } => {
            return format!("Add {}, or lower the requests.", counted(most_lacking_nodes(group), "node"));
        }
    };
    advice.to_owned()
}

fn zones_of_volumes<'f>(group: &[Instance<'_, 'f>]) -> BTreeSet<&'f String> {
    let zone = |one: &Instance<'_, 'f>| match &one.judged.damage {
        Damage::Stranded(UnschedulableWorkload { reason: PendingReason::Volume(volume), .. }) => volume.zones.first(),
        _ => None,
    };
    group.iter().filter_map(zone).collect()
}

/// In the scenario that lacks the most.
fn most_lacking_nodes(group: &[Instance<'_, '_>]) -> u64 {
    let scenarios = distinct_by(group, |one| one.scenario.target);
    let lacking = |one: &Instance<'_, '_>| {
        let all = one.others.iter().filter(|other| other.relevance == Relevance::Told);
        pending::lacking_nodes(
            all.filter_map(|other| if let Damage::Stranded(own) = &other.damage { Some(own) } else { None }),
        )
    };
    scenarios.into_iter().map(lacking).max().unwrap_or(0).max(1)
}
