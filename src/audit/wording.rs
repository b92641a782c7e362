//! The words for a group of things that come to the same harm: what happens, to what, and why.

use super::concerns::Instance;
use super::damage::{Damage, DirectoryKind, Effect};
use super::scenario::ScenarioKind;
use crate::profiles::storage::STORAGE;
use crate::rules::Severity;
use crate::rules::messages::{budgets, pending, room, volumes};
use crate::simulate::MemberSource;
use crate::simulate::rehearsal::Likelihood;
use crate::util::text::counted;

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
        Damage::Volume(volume) if volume.counts_on_down_node => {
            format!("{} counts on a node that is down.", volume.name)
        }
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
