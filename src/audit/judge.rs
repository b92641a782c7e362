//! Reads the damage off what the simulation found, and says how grave each is.

use std::collections::{HashMap, HashSet};

use super::damage::{Damage, DirectoryKind, Effect};
use super::scenario::{Scenario, ScenarioKind};
use crate::kubernetes::Index;
use crate::policy::config::Config;
use crate::rules::Severity;
use crate::rules::messages::rehearsal::budget_name;
use crate::rules::messages::room;
use crate::simulate::rehearsal::{Likelihood, Rehearsal};
use crate::simulate::storage::{Obstacle, VolumeFate};
use crate::simulate::{LostQuorum, NodeContents, Outcome, PresentDamage, StrandedClaim, WorkloadName};

/// One damage, with what the audit makes of it.
pub struct Judged<'f> {
    pub damage: Damage<'f>,
    pub name: String,
    /// It is an error where `check` would make it one, whether or not its scenario has to be survived.
    pub severity: Severity,
    pub relevance: Relevance,
    /// The positions of the entries of `audit-ignore` that match it.
    pub ignored_by: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relevance {
    Told,
    /// Nobody is surprised by it: a zonal disk whose zone is down, or a short outage, unless replicas share a node.
    Expected,
    /// It follows from the loss of a volume, which is told.
    Implied,
    /// `audit-ignore` lists it.
    Ignored,
}

pub struct Judge<'j, 'f> {
    index: &'j Index<'f>,
    config: &'j Config,
    ready_replicas: HashMap<WorkloadName<'f>, usize>,
}

impl Judged<'_> {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error && self.relevance != Relevance::Ignored
    }
}

impl<'j, 'f> Judge<'j, 'f> {
    pub fn new(index: &'j Index<'f>, config: &'j Config) -> Judge<'j, 'f> {
        let mut ready_replicas = HashMap::new();
        for pod in index.facts.pods.iter().filter(|pod| pod.is_ready && !pod.is_deleting) {
            pod.scheduling
                .iter()
                .for_each(|spec| *ready_replicas.entry(WorkloadName::of_owner(pod, spec)).or_default() += 1);
        }
        Judge { index, config, ready_replicas }
    }

    /// `without_down_nodes` is the outcome of moving the pods off the nodes that are down.
    pub fn present(
        &self,
        scenario: &Scenario<'f>,
        present: PresentDamage<'f>,
        without_down_nodes: Outcome<'f>,
    ) -> Vec<Judged<'f>> {
        let mut damages = Vec::from_iter(present.volumes.into_iter().map(Damage::Volume));
        damages.extend(scenario.nodes.iter().map(|node| Damage::NodeDown(&self.index.node(*node).name)));
        damages.extend(present.unplaced.into_iter().map(Damage::Unplaced));
        let displaced = without_down_nodes.rehearsal.into_iter().flatten().flat_map(|rehearsal| rehearsal.stranded);
        damages.extend(present.pending.into_iter().chain(displaced).map(Damage::Stranded));
        self.judge(damages, scenario.kind)
    }

    pub fn played(
        &self,
        scenario: &Scenario<'f>,
        outcome: Outcome<'f>,
        quorum: Option<LostQuorum<'f>>,
    ) -> Vec<Judged<'f>> {
        let Some(Some(group)) = outcome.groups.into_iter().next() else { return Vec::new() };
        let mut damages = of_contents(&group.contents, scenario.kind);
        damages.extend(quorum.map(Damage::Quorum));
        let Some(Ok(mut rehearsal)) = outcome.rehearsal else {
            damages.extend(self.cut_off(scenario, &group.stranded));
            return self.judge(damages, scenario.kind);
        };
        damages.extend(self.of_rehearsal(&mut rehearsal, room::obstacle(&group.contents.unplaced)));
        let mut judged = self.judge(damages, scenario.kind);
        self.lower_what_may_not_happen(&mut judged, &rehearsal);
        judged
    }

    fn of_rehearsal(&self, rehearsal: &mut Rehearsal<'f>, obstacle: Option<Obstacle>) -> Vec<Damage<'f>> {
        let down = rehearsal.all_replicas_down.iter().map(|(workload, likelihood)| Damage::AllReplicasDown {
            likelihood: *likelihood,
            workload: *workload,
            replicas: self.ready_replicas.get(workload).copied().unwrap_or(0),
        });
        let bare = rehearsal.gone_for_good.iter().map(|(pod, _)| Damage::BarePod(*pod));
        let blocked = rehearsal.blocked.drain(..).map(|drain| Damage::Blocked(drain, obstacle));
        rehearsal.stranded.drain(..).map(Damage::Stranded).chain(blocked).chain(down).chain(bare).collect()
    }

    fn cut_off(&self, scenario: &Scenario<'f>, stranded: &[StrandedClaim<'f>]) -> Vec<Damage<'f>> {
        let claims: HashSet<&String> = stranded.iter().map(|one| &one.claim).collect();
        let pods = scenario.nodes.iter().flat_map(|node| self.index.pods_on(*node));
        let of_pods = pods.filter_map(|pod| {
            let claim = pod.claims().find(|claim| claims.contains(claim))?;
            Some(Damage::CutOff { workload: WorkloadName::of(pod, pod.workload.as_ref()?), claim })
        });
        of_pods.collect()
    }

    fn judge(&self, damages: Vec<Damage<'f>>, kind: ScenarioKind) -> Vec<Judged<'f>> {
        let volumes =
            damages.iter().filter_map(|damage| if let Damage::Volume(own) = damage { Some(own.name) } else { None });
        let volumes: HashSet<&str> = volumes.collect();
        let judge = |damage: Damage<'f>| {
            let (name, claim) = (damage.name(), damage.binding_claim());
            // A service's name is a phrase that ends in its object's own.
            let spellings = [claim, Some(name.as_str()), name.rsplit_once(' ').map(|(_, own)| own)];
            let matching = spellings.into_iter().flatten().flat_map(|name| self.config.audit_ignores_matching(name));
            let ignored_by: Vec<usize> = matching.collect();
            let relevance = match damage {
                _ if is_outage_by_design(&damage, kind) => Relevance::Expected,
                _ if !ignored_by.is_empty() => Relevance::Ignored,
                _ if claim.is_some_and(|claim| volumes.contains(claim)) => Relevance::Implied,
                _ if claim.is_some() && kind == ScenarioKind::Zone => Relevance::Expected,
                _ => Relevance::Told,
            };
            Judged { severity: severity(&damage, kind), damage, name, relevance, ignored_by }
        };
        damages.into_iter().map(judge).collect()
    }

    /// Chance may decide whose pod is left over, and it is still an error if someone's always is. What is sure to
    /// happen anyway must not make an error of what is not.
    fn lower_what_may_not_happen(&self, judged: &mut [Judged<'f>], rehearsal: &Rehearsal<'f>) {
        let told = |effect: Effect| -> HashSet<String> {
            let told = judged.iter().filter(|one| one.damage.effect() == effect && one.relevance == Relevance::Told);
            told.map(|one| one.name.clone()).collect()
        };
        let (workloads, budgets) = (told(Effect::Stranded), told(Effect::DrainBlocked));
        let always_strands = rehearsal.always_strands(|workload| workloads.contains(&workload.id()));
        let always_blocks = rehearsal.always_blocks(|budget| budgets.contains(&budget_name(budget)));
        for one in judged {
            let is_sure = match &one.damage {
                Damage::Stranded(stranded) => always_strands || stranded.likelihood == Likelihood::Will,
                Damage::Blocked(..) => always_blocks,
                _ => true,
            };
            one.severity = one.severity.min(Severity::error_if(is_sure));
        }
    }
}

fn of_contents<'f>(contents: &NodeContents<'f>, kind: ScenarioKind) -> Vec<Damage<'f>> {
    // A volume with no healthy copy is broken already, and is told under `now`.
    let is_harmed = |fate: VolumeFate| fate >= VolumeFate::MayBeOutOfService && fate != VolumeFate::NoHealthyCopy;
    let harmed = contents.volumes.iter().filter(|volume| is_harmed(volume.fate));
    let mut damages: Vec<Damage<'f>> = harmed.cloned().map(Damage::Volume).collect();
    if kind == ScenarioKind::Zone {
        return damages;
    }
    for (directories, kind) in [
        (&contents.data_paths, DirectoryKind::HostPath),
        (&contents.empty_dirs, DirectoryKind::EmptyDir),
        (&contents.suspect_dirs, DirectoryKind::Suspect),
        (&contents.monitoring_dirs, DirectoryKind::Monitoring),
    ] {
        damages.extend(directories.iter().map(|&(path, owner)| Damage::Directory { path, owner, kind }));
    }
    damages.extend(
        contents.emptied_systems.iter().map(|name| Damage::System { name, is_in_turn: kind == ScenarioKind::Roll }),
    );
    // Nobody evicts the replicas of a node that is lost.
    damages.extend(contents.unplaced.iter().filter(|_| kind == ScenarioKind::Roll).copied().map(Damage::Unplaced));
    damages
}

fn severity(damage: &Damage<'_>, kind: ScenarioKind) -> Severity {
    match damage {
        // Jobs queue for room by design.
        Damage::Stranded(one) if kind == ScenarioKind::Now && is_job(&one.workload) => Severity::Warning,
        // No autoscaler adds a node in a zone that is down.
        Damage::Stranded(_) if kind == ScenarioKind::Zone && damage.binding_claim().is_some() => Severity::Error,
        Damage::Stranded(one) if kind == ScenarioKind::Now => {
            Severity::error_if(one.is_final() && one.likelihood == Likelihood::Will)
        }
        Damage::Stranded(one) => Severity::error_if(one.is_final()),
        Damage::Blocked(drain, _) => Severity::error_if(drain.is_final()),
        Damage::Unplaced(replica) => Severity::error_if(replica.blocks_drain),
        _ => match damage.effect() {
            Effect::MonitoringLost => Severity::Note,
            effect => Severity::error_if(effect >= Effect::OutOfService || effect == Effect::Stranded),
        },
    }
}

/// Several replicas on one node are a mistake. A single replica, or a pod with no controller, is a choice.
fn is_outage_by_design(damage: &Damage<'_>, kind: ScenarioKind) -> bool {
    match damage {
        Damage::AllReplicasDown { workload, replicas: 2.., likelihood: Likelihood::Will } => {
            kind != ScenarioKind::Node || is_job(workload)
        }
        _ => matches!(damage, Damage::AllReplicasDown { .. } | Damage::BarePod(_)),
    }
}

fn is_job(workload: &WorkloadName<'_>) -> bool {
    workload.kind.ends_with("Job")
}
