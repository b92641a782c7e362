//! The words for a group of things that come to the same harm: what happens, why, and what to do.

use std::collections::BTreeSet;
use std::mem::{Discriminant, discriminant};

use super::concerns::Instance;
use super::damage::{Damage, DirectoryKind, Effect};
use super::judge::Relevance;
use super::scenario::ScenarioKind;
use crate::profiles::storage::{Keeps, STORAGE};
use crate::rules::Severity;
use crate::rules::messages::{budgets, pending, room, volumes};
use crate::simulate::rehearsal::{EvictionRefusal, Likelihood, PendingReason, UnschedulableWorkload};
use crate::simulate::storage::{DataKind, Obstacle, VolumeOutcome};
use crate::simulate::{LostQuorum, MemberSource};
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

pub(super) fn summary(group: &[Instance<'_, '_>]) -> String {
    let (first, damage) = (group[0], &group[0].judged.damage);
    let of_its_noun = group.iter().map(|one| &one.judged.damage).filter(|other| other.noun() == damage.noun());
    let (alike, less_sure): (Vec<_>, Vec<_>) = of_its_noun.partition(|other| other.effect() == damage.effect());
    let count = alike.len();
    let things = counted(count, damage.noun());
    if first.scenario.kind == ScenarioKind::Now {
        let (has, is) = if count == 1 { ("has", "is") } else { ("have", "are") };
        return match damage.effect() {
            Effect::Lost => format!("{things} {has} no copy left on any node"),
            Effect::MayBeLost => format!("{things} {has} no healthy copy that is known to answer"),
            Effect::OutOfService => format!("{things} {is} out of service"),
            Effect::NoRoom => format!("an eviction cannot move the replicas of {things}"),
            Effect::NodeDown => format!("{things} {is} not Ready"),
            Effect::Stranded if first.judged.severity == Severity::Error => {
                format!("{things} {has} pods that no node would take")
            }
            Effect::Stranded => format!("{things} {has} pods that wait for room"),
            _ => format!("{things} may be out of service"),
        };
    }
    if let Some(data) = data_in_empty_dir(damage) {
        let keeps = if count == 1 { "keeps" } else { "keep" };
        return format!("{things} {keeps} {data} in an emptyDir, which goes with the pod");
    }
    let is_sure = first.judged.severity == Severity::Error;
    let is_sure_of_each = group.iter().all(|one| one.judged.damage.likelihood() == Likelihood::Will);
    let is_of_all = count == 1 || shared_target(group).is_some() && (is_sure_of_each || !is_sure);
    let things = if is_of_all { things } else { format!("some of {things}") };
    let harm = match (damage, damage.effect()) {
        (Damage::Directory { .. }, _) => format!("loses the host paths of {things}"),
        (Damage::Quorum(lost), _) if lost.source == MemberSource::LoneServer => "takes the only server".to_owned(),
        (Damage::AllReplicasDown { .. }, _) if is_sure_of_each => format!("takes down every replica of {things}"),
        (Damage::AllReplicasDown { .. }, _) => format!("may take down every replica of {things}"),
        (_, Effect::PodGone) => format!("deletes {things} that nothing makes again"),
        (_, Effect::Lost) if !less_sure.is_empty() => format!("loses {things}, and may lose {} more", less_sure.len()),
        (_, Effect::Lost) => format!("loses {things}"),
        (_, Effect::MayBeLost) => format!("may lose {things}"),
        (_, Effect::QuorumLost) => "costs etcd its quorum".to_owned(),
        (_, Effect::OutOfService) => format!("puts {things} out of service"),
        (_, Effect::Stranded) if is_sure => format!("strands {things}"),
        (_, Effect::Stranded) => format!("may strand {things}"),
        (_, Effect::DrainBlocked) if is_sure => format!("is blocked by {things}"),
        (_, Effect::DrainBlocked) => format!("may be blocked by {things}"),
        (_, Effect::NoRoom) => format!("finds no room for the replicas of {things}"),
        _ => format!("may put {things} out of service"),
    };
    format!("{} {harm}", event(group))
}

fn event(group: &[Instance<'_, '_>]) -> String {
    let scenario = group[0].scenario;
    match (scenario.kind, shared_target(group)) {
        (ScenarioKind::Roll, Some(pool)) => format!("a roll of pool {pool}"),
        (ScenarioKind::Roll, None) => "a roll".to_owned(),
        (ScenarioKind::Zone, Some(zone)) => format!("an outage of zone {zone}"),
        (ScenarioKind::Zone, None) => "an outage of one zone".to_owned(),
        (kind, Some(name)) => format!("losing {} {name}", kind.name()),
        (kind, None) => format!("losing one {}", kind.name()),
    }
}

fn shared_target<'f>(group: &[Instance<'_, 'f>]) -> Option<&'f str> {
    let first = group[0].target?;
    group.iter().all(|one| one.target == Some(first)).then_some(first)
}

/// For such data it does not matter which node the pod is on today.
fn data_in_empty_dir(damage: &Damage<'_>) -> Option<&'static str> {
    match damage {
        Damage::Directory { kind: DirectoryKind::EmptyDir, .. } => Some("a database"),
        Damage::Directory { kind: DirectoryKind::Suspect, .. } => Some("what may be data"),
        Damage::Directory { kind: DirectoryKind::Monitoring, .. } => Some("monitoring data"),
        _ => None,
    }
}

/// Its name, and in brackets what else tells where it is and what is at stake.
pub(super) fn subjects(group: &[Instance<'_, '_>]) -> Vec<String> {
    let names_targets = shared_target(group).is_none() && data_in_empty_dir(&group[0].judged.damage).is_none();
    let lacks_all_backups = lacks_all_backups(group);
    let subject = |one: &Instance<'_, '_>| {
        let detail = match &one.judged.damage {
            Damage::Volume(volume) if !lacks_all_backups => volumes::backup_if_needed(volume),
            Damage::Directory { path, .. } => Some((*path).to_owned()),
            Damage::AllReplicasDown { replicas: replicas @ 2.., .. } => Some(counted(replicas, "replica")),
            Damage::Quorum(lost) if lost.source == MemberSource::LoneServer => {
                return "the cluster's database".to_owned();
            }
            Damage::Quorum(lost) => Some(counted(lost.members, "member")),
            _ => None,
        };
        let target =
            one.target.filter(|_| names_targets).map(|target| format!("{} {target}", one.scenario.kind.place()));
        match Vec::from_iter(target.into_iter().chain(detail)).join("; ") {
            details if details.is_empty() => one.judged.name.clone(),
            details => format!("{} ({details})", one.judged.name),
        }
    };
    group.iter().map(subject).collect()
}

/// Then that is said once.
fn lacks_all_backups(group: &[Instance<'_, '_>]) -> bool {
    let volumes = group
        .iter()
        .filter_map(|one| if let Damage::Volume(volume) = &one.judged.damage { Some(volume) } else { None });
    let mut at_risk = volumes.filter(|volume| volumes::backup_if_needed(volume).is_some()).peekable();
    at_risk.peek().is_some() && at_risk.all(|volume| volume.backup.is_none())
}

pub(super) fn reason(group: &[Instance<'_, '_>]) -> Option<String> {
    let backups = lacks_all_backups(group).then(|| "No backup is known.".to_owned());
    cause_of(&group[0]).into_iter().chain(backups).reduce(|first, second| format!("{first} {second}"))
}

fn cause_of(first: &Instance<'_, '_>) -> Option<String> {
    let damage = &first.judged.damage;
    Some(match damage {
        Damage::Volume(volume) if first.scenario.kind == ScenarioKind::Roll => match damage.effect() {
            Effect::Lost | Effect::OutOfService => {
                let own = STORAGE.system_named(volume.owner.name).and_then(|system| system.not_rebuilt.as_deref());
                own.unwrap_or("A drain moves pods, and no data.").to_owned()
            }
            _ => "Too few copies are known outside the pool, and a roll may not wait for a rebuild.".to_owned(),
        },
        Damage::Stranded(one) => {
            let help = if one.autoscaler.is_some() { " An autoscaler could add a node." } else { "" };
            format!("A pod of {} {}.{help}", one.workload.name, pending::reason(&one.reason))
        }
        Damage::CutOff { claim, .. } => format!("No node is left in the zone of {claim}."),
        Damage::Blocked(drain, _) => drain.lift.map_or_else(|| budgets::reason(drain), budgets::of_operator),
        Damage::Unplaced(replica) => {
            format!("Longhorn has nowhere to put one, since {}.", room::reason(replica.obstacle))
        }
        Damage::Quorum(lost) if !lost.down.is_empty() => format!("Not Ready now: {}.", lost.down.join(", ")),
        Damage::Quorum(lost) if lost.source == MemberSource::ControlPlane => {
            "Nothing shows where etcd runs, so the control plane is taken to run it.".to_owned()
        }
        _ => return None,
    })
}

pub(super) fn remedy(group: &[Instance<'_, '_>]) -> String {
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
    let advice = match first.reason {
        PendingReason::NoNode => "Add a node, or uncordon one.",
        PendingReason::Label(_) => "Add a node with the labels that they select, or select less.",
        PendingReason::Volume(_) if group[0].scenario.kind == ScenarioKind::Zone => {
            "Keep a copy of the data in a second zone, by the application or on a regional disk."
        }
        PendingReason::Volume(volume) if !volume.zones.is_empty() => {
            return format!("Add a node in {}.", listed(zones_of_volumes(group)));
        }
        PendingReason::Volume(_) => "Run another node that can attach each volume.",
        PendingReason::Taint(_) => "Add a node without that taint, or let them tolerate it.",
        PendingReason::Port(_) => "Add a spare node, since each pod needs one of its own.",
        PendingReason::Spread(_) => "Keep spare room in each domain, or make the spread ScheduleAnyway.",
        PendingReason::Affinity(_) => "Keep room beside the pods that they must be near.",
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
