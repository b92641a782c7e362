//! The volumes that go with a deleted object or disk.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::storage::{DataKind, StorageOwner, VolumeFate, VolumeOutcome};
use super::{ClusterModel, NodeContents, Occupancy};
use crate::disruption::{DeletedObject, ObjectKind, Uninstall};
use crate::kubernetes::facts::{Claim, Kind, Volume, namespace_of};
use crate::profiles::storage::STORAGE;
use crate::util::grouping::grouped;

pub struct DeletedVolumes<'a> {
    /// The worst off first.
    pub volumes: Vec<AffectedVolume<'a>>,
    /// The kinds that the evidence lacks, and without which there may be more.
    pub lacking_kinds: Vec<Kind>,
    /// Whether the evidence lacks the volume that the object is known to have, and so may be of another cluster.
    pub lacks_own_volume: bool,
    /// Whether the nodes that use it hold data, or may, which need not be in any of these volumes.
    pub may_hold_more: bool,
}

pub struct AffectedVolume<'a> {
    pub outcome: VolumeOutcome<'a>,
    pub reclaim_policy: Option<&'a str>,
    pub caveat: Option<Caveat>,
    volume: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Caveat {
    /// Helm keeps such a claim, but only if the chart itself asked for that.
    KeptByHelm,
    /// The evidence lacks the claim's owner, which would name its release.
    OwnerInferred,
    /// The same plan takes `Retain` away, and Terraform may do that first.
    PolicyChanges,
    /// It has a copy on the node, and the evidence does not say on which of its disks.
    DiskInferred,
}

/// The volumes, by all that may take them away.
pub(super) struct VolumeIndex<'a> {
    model: &'a ClusterModel<'a>,
    by_claim: HashMap<&'a str, Vec<&'a Volume>>,
    by_namespace: HashMap<&'a str, Vec<&'a Volume>>,
    /// By name, and by handle in lower case.
    by_id: HashMap<String, Vec<&'a Volume>>,
    claims_by_release: HashMap<&'a str, Vec<&'a Claim>>,
    claims_by_owner: HashMap<&'a str, Vec<&'a Claim>>,
    /// By namespace, those with an owner whose release is not known.
    claims_of_unseen_owners: HashMap<&'a str, Vec<&'a Claim>>,
}

impl<'a> VolumeIndex<'a> {
    pub fn new(model: &'a ClusterModel<'a>) -> VolumeIndex<'a> {
        let (facts, placement) = (model.index.facts, &model.placement);
        let lasting = || facts.volumes.iter().filter(|volume| !placement.is_ephemeral(volume));
        let claimed = || {
            lasting()
                .filter(|volume| !volume.is_released)
                .filter_map(|volume| Some((placement.claim_of(volume)?, volume)))
        };
        let ids = |volume: &'a Volume| {
            [Some(&volume.name), volume.handle.as_ref()]
                .into_iter()
                .flatten()
                .map(move |id| (id.to_lowercase(), volume))
        };
        let owners: HashMap<(&str, &str), &str> = facts
            .objects
            .iter()
            .filter_map(|object| Some(((object.namespace.as_str(), object.name.as_str()), object.release.as_deref()?)))
            .collect();
        let release_of = |claim: &'a Claim| {
            let of_owner = || {
                claim
                    .owners
                    .iter()
                    .find_map(|(_, owner)| owners.get(&(namespace_of(&claim.name), owner.as_str())).copied())
            };
            claim.release.as_deref().or_else(of_owner)
        };
        VolumeIndex {
            model,
            by_claim: grouped(claimed()),
            by_namespace: grouped(claimed().map(|(claim, volume)| (namespace_of(claim), volume))),
            by_id: grouped(lasting().flat_map(ids)),
            claims_by_release: grouped(facts.claims.iter().filter_map(|claim| Some((release_of(claim)?, claim)))),
            claims_of_unseen_owners: grouped(
                facts
                    .claims
                    .iter()
                    .filter(|claim| !claim.owners.is_empty() && release_of(claim).is_none())
                    .map(|claim| (namespace_of(&claim.name), claim)),
            ),
            claims_by_owner: grouped(
                facts.claims.iter().flat_map(|claim| claim.owners.iter().map(move |(kind, _)| (kind.as_str(), claim))),
            ),
        }
    }

    pub fn lost_with_disk(&self, handle: &str) -> Vec<AffectedVolume<'a>> {
        let on_it = self.by_id.get(&handle.to_lowercase()).into_iter().flatten();
        on_it.map(|volume| self.affected(volume, VolumeFate::Lost)).collect()
    }

    /// `on_nodes` is what the nodes that use the object hold, as it fares if they lose their disks.
    pub fn deleted_with(
        &self,
        object: &DeletedObject,
        on_nodes: Option<NodeContents<'a>>,
        unretained: &HashSet<String>,
    ) -> DeletedVolumes<'a> {
        let mut affected = self.reached_by(object);
        let may_hold_more =
            on_nodes.as_ref().is_some_and(|own| matches!(own.occupancy(), Occupancy::Data | Occupancy::PerhapsData));
        affected.extend(
            on_nodes.into_iter().flat_map(|own| own.volumes).map(|outcome| on_attached_disk(outcome, object.kind)),
        );
        affected.extend(object.uninstall.into_iter().flat_map(|uninstall| self.uninstalled(uninstall, &object.name)));
        for one in &mut affected {
            if one.outcome.fate == VolumeFate::Retained && unretained.contains(one.volume) {
                one.outcome = VolumeOutcome { fate: VolumeFate::MayBeLost, copies_after: 0, ..one.outcome };
                (one.reclaim_policy, one.caveat) = (None, Some(Caveat::PolicyChanges));
            }
        }
        DeletedVolumes {
            volumes: gravest_of_each(affected),
            lacking_kinds: self.lacking_kinds(object),
            lacks_own_volume: self.lacks_own_volume(object),
            may_hold_more,
        }
    }

    fn reached_by(&self, object: &DeletedObject) -> Vec<AffectedVolume<'a>> {
        let (name, qualified) = (object.name.as_str(), qualified_name(object));
        let reclaimed = |volumes: Option<&Vec<&'a Volume>>| -> Vec<AffectedVolume<'a>> {
            volumes.into_iter().flatten().map(|volume| self.reclaimed(volume)).collect()
        };
        let of_its_kind = object.group_kind.as_ref().and_then(|kind| self.claims_by_owner.get(kind.as_str()));
        let of_its_kind = of_its_kind.into_iter().flatten().copied();
        let is_its_own = |claim: &&Claim| {
            claim.owners.iter().any(|(kind, owner)| Some(kind) == object.group_kind.as_ref() && owner == name)
                && object.namespace.as_ref().is_none_or(|namespace| namespace == namespace_of(&claim.name))
        };
        match object.kind {
            ObjectKind::Claim => reclaimed(self.by_claim.get(qualified.as_str())),
            ObjectKind::Volume => reclaimed(self.by_id.get(&name.to_lowercase())),
            ObjectKind::Disk => self.lost_with_disk(name),
            ObjectKind::Attachment => Vec::new(),
            ObjectKind::Namespace => {
                reclaimed(self.by_namespace.get(name)).into_iter().chain(self.served_from(name)).collect()
            }
            ObjectKind::Release => {
                let made_by_it = self.claims_by_release.get(qualified.as_str()).into_iter().flatten().copied();
                let inferred = self.of_inferred_owners(namespace_of(&qualified), name);
                self.of_claims(made_by_it, ObjectKind::Release).into_iter().chain(inferred).collect()
            }
            ObjectKind::Crd => self.of_claims(of_its_kind, ObjectKind::Crd),
            ObjectKind::Object => self.of_claims(of_its_kind.filter(is_its_own), ObjectKind::Object),
        }
    }

    fn lacking_kinds(&self, object: &DeletedObject) -> Vec<Kind> {
        let facts = self.model.index.facts;
        let needs_owners = matches!(object.kind, ObjectKind::Release | ObjectKind::Crd | ObjectKind::Object)
            && object.uninstall.is_none();
        let knows_owners = facts.has(Kind::Claims) && !facts.lacks_claim_owners;
        let lacking = [
            (!facts.has(Kind::Volumes)).then_some(Kind::Volumes),
            (needs_owners && !knows_owners).then_some(Kind::Claims),
        ];
        lacking.into_iter().flatten().collect()
    }

    fn lacks_own_volume(&self, object: &DeletedObject) -> bool {
        let bound = || self.by_claim.get(qualified_name(object).as_str()).into_iter().flatten();
        match object.kind {
            ObjectKind::Claim => object.volume.as_ref().is_some_and(|volume| bound().all(|own| own.name != *volume)),
            ObjectKind::Volume => !self.by_id.contains_key(&object.name.to_lowercase()),
            _ => false,
        }
    }

    fn of_claims(&self, claims: impl Iterator<Item = &'a Claim>, deleted_by: ObjectKind) -> Vec<AffectedVolume<'a>> {
        let affected = |claim: &'a Claim| {
            self.by_claim.get(claim.name.as_str()).into_iter().flatten().map(move |volume| {
                match self.reclaimed(volume) {
                    one if deleted_by == ObjectKind::Release
                        && claim.is_kept_by_helm
                        && one.outcome.fate != VolumeFate::Retained =>
                    {
                        AffectedVolume {
                            caveat: Some(Caveat::KeptByHelm),
                            ..self.affected(volume, VolumeFate::MayBeLost)
                        }
                    }
                    one => one,
                }
            })
        };
        claims.flat_map(affected).collect()
    }

    /// Charts name and label their objects after the release.
    fn of_inferred_owners(&self, namespace: &str, release: &str) -> Vec<AffectedVolume<'a>> {
        let is_named_so =
            |owner: &str| owner.strip_prefix(release).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
        let seems_its = |claim: &&&Claim| {
            claim.instance.as_deref() == Some(release) || claim.owners.iter().any(|(_, owner)| is_named_so(owner))
        };
        let claims = self.claims_of_unseen_owners.get(namespace).into_iter().flatten().filter(seems_its).copied();
        let doubted = |one: AffectedVolume<'a>| match one.outcome.fate {
            VolumeFate::Retained => one,
            _ => AffectedVolume {
                outcome: VolumeOutcome { fate: VolumeFate::MayBeLost, ..one.outcome },
                caveat: Some(Caveat::OwnerInferred),
                ..one
            },
        };
        self.of_claims(claims, ObjectKind::Object).into_iter().map(doubted).collect()
    }

    fn volumes_of_system(&self, name: &str) -> impl Iterator<Item = &'a Volume> {
        let is_its =
            move |volume: &&Volume| STORAGE.system_of(&volume.driver).is_some_and(|system| system.name == name);
        self.model.index.facts.volumes.iter().filter(is_its)
    }

    /// The volumes of the storage systems that run in a namespace.
    fn served_from(&self, namespace: &str) -> Vec<AffectedVolume<'a>> {
        let by_custom =
            STORAGE.systems.iter().filter(|system| system.namespace == namespace).map(|system| system.name.as_str());
        let systems: BTreeSet<&str> = self.model.placement.owners_in(namespace).into_iter().chain(by_custom).collect();
        systems
            .into_iter()
            .flat_map(|system| self.volumes_of_system(system))
            .map(|volume| self.affected(volume, VolumeFate::MayBeLost))
            .collect()
    }

    fn uninstalled(&self, uninstall: Uninstall, name: &str) -> Vec<AffectedVolume<'a>> {
        let is_confirmed = uninstall.certain_with.is_some_and(|wanted| {
            let mut settings = self.model.index.objects(&wanted.resource).iter();
            settings.any(|setting| setting.name == wanted.name && setting.field("value") == Some(&wanted.is))
        });
        let fate = match uninstall.is_certain || is_confirmed {
            true => VolumeFate::Lost,
            false if uninstall.keeps_data => VolumeFate::MayBeOutOfService,
            false => VolumeFate::MayBeLost,
        };
        let has_name = |volume: &Volume, key: &String| {
            let value = if key == "handle" { volume.handle.as_ref() } else { volume.attributes.get(key) };
            value.is_some_and(|value| value == name)
        };
        let is_reached = |volume: &&Volume| {
            uninstall.only_by.is_empty() || uninstall.only_by.iter().any(|key| has_name(volume, key))
        };
        self.volumes_of_system(uninstall.system).filter(is_reached).map(|volume| self.affected(volume, fate)).collect()
    }

    /// What its reclaim policy makes of a volume whose claim goes.
    fn reclaimed(&self, volume: &'a Volume) -> AffectedVolume<'a> {
        let fate = match volume.reclaim_policy.as_deref() {
            Some("Retain") => VolumeFate::Retained,
            Some(_) => VolumeFate::Lost,
            None => VolumeFate::MayBeLost,
        };
        AffectedVolume { reclaim_policy: volume.reclaim_policy.as_deref(), ..self.affected(volume, fate) }
    }

    fn affected(&self, volume: &'a Volume, fate: VolumeFate) -> AffectedVolume<'a> {
        let placement = &self.model.placement;
        let name = placement.name_of(volume);
        let copies = placement.copies_of(name).unwrap_or(1);
        let outcome = VolumeOutcome {
            name,
            kind: DataKind::Volume,
            size: volume.size.as_deref(),
            owner: StorageOwner {
                name: STORAGE.system_of(&volume.driver).map_or(&volume.driver, |system| &system.name),
                namespace: None,
            },
            application: None,
            copies_now: copies,
            counts_on_down_node: false,
            copies_needed: 1,
            copies_after: if fate >= VolumeFate::MayBeLost { 0 } else { copies },
            fate,
            backup: placement.backup_of(name),
        };
        AffectedVolume { outcome, reclaim_policy: None, caveat: None, volume: &volume.name }
    }
}

/// A disk that is only detached keeps its data.
fn on_attached_disk(outcome: VolumeOutcome<'_>, kind: ObjectKind) -> AffectedVolume<'_> {
    let worst = if kind == ObjectKind::Attachment { VolumeFate::MayBeOutOfService } else { VolumeFate::MayBeLost };
    let outcome = VolumeOutcome { fate: outcome.fate.min(worst), ..outcome };
    AffectedVolume { volume: outcome.name, outcome, reclaim_policy: None, caveat: Some(Caveat::DiskInferred) }
}

/// `namespace/name`
fn qualified_name(object: &DeletedObject) -> String {
    format!("{}/{}", object.namespace.as_deref().unwrap_or("default"), object.name)
}

/// The worst off first.
fn gravest_of_each(mut affected: Vec<AffectedVolume<'_>>) -> Vec<AffectedVolume<'_>> {
    affected.sort_by_key(|one| one.outcome.fate);
    let by_name: BTreeMap<&str, AffectedVolume<'_>> = affected.into_iter().map(|one| (one.outcome.name, one)).collect();
    let mut affected: Vec<AffectedVolume<'_>> = by_name.into_values().collect();
    affected.sort_by_key(|one| std::cmp::Reverse(one.outcome.fate));
    affected
}
