//! The volumes that go with a destroyed resource that is no pool.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::ClusterModel;
use super::storage::{DataKind, StorageOwner, VolumeFate, VolumeOutcome};
use crate::inventory::live_nodes::{EvidenceDoubt, EvidenceDoubts};
use crate::inventory::{StorageDeletion, Uninstalling};
use crate::kubernetes::facts::{Claim, Kind, Volume};
use crate::profiles::storage::STORAGE;
use crate::profiles::storage_objects::StorageObjectKind;
use crate::util::grouping::grouped;

pub struct DeletedVolumes<'a> {
    pub deletion: &'a StorageDeletion<'a>,
    /// None without cluster evidence.
    pub seen: Option<Seen<'a>>,
}

pub struct Seen<'a> {
    pub volumes: Vec<AffectedVolume<'a>>,
    /// Why these may not be all.
    pub doubts: Vec<EvidenceDoubt<'a>>,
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

    pub fn see(&self, deletion: &StorageDeletion<'_>, evidence_doubts: &EvidenceDoubts<'a>) -> Seen<'a> {
        let name = deletion.name.exposed_text().unwrap_or_default();
        let namespace = deletion.namespace.exposed_text().filter(|namespace| !namespace.is_empty());
        let qualified = format!("{}/{name}", namespace.as_deref().unwrap_or("default"));
        let reclaimed = |volumes: Option<&Vec<&'a Volume>>| -> Vec<AffectedVolume<'a>> {
            volumes.into_iter().flatten().map(|volume| self.reclaimed(volume)).collect()
        };
        let owned = deletion
            .kind
            .as_ref()
            .and_then(|kind| self.claims_by_owner.get(kind.as_str()))
            .into_iter()
            .flatten()
            .copied();
        let is_its_own = |claim: &&Claim| {
            claim.owners.iter().any(|(kind, owner)| Some(kind) == deletion.kind.as_ref() && *owner == name)
                && namespace.as_ref().is_none_or(|namespace| namespace == namespace_of(&claim.name))
        };
        let mut affected = match deletion.object_kind {
            StorageObjectKind::Claim => reclaimed(self.by_claim.get(qualified.as_str())),
            StorageObjectKind::Volume => reclaimed(self.by_id.get(&name.to_lowercase())),
            StorageObjectKind::Disk => self
                .by_id
                .get(&name.to_lowercase())
                .into_iter()
                .flatten()
                .map(|volume| self.hit(volume, VolumeFate::Lost))
                .collect(),
            StorageObjectKind::Namespace => {
                reclaimed(self.by_namespace.get(name.as_str())).into_iter().chain(self.served_from(&name)).collect()
            }
            StorageObjectKind::Release => self.of_claims(
                self.claims_by_release.get(qualified.as_str()).into_iter().flatten().copied(),
                StorageObjectKind::Release,
            ),
            StorageObjectKind::Crd => self.of_claims(owned, StorageObjectKind::Crd),
            StorageObjectKind::Object => self.of_claims(owned.filter(is_its_own), StorageObjectKind::Object),
        };
        affected.extend(deletion.uninstall.into_iter().flat_map(|uninstall| self.uninstalled(uninstall, &name)));
        if deletion.object_kind == StorageObjectKind::Release {
            affected.extend(self.of_inferred_owners(namespace.as_deref().unwrap_or("default"), &name));
        }
        for hit in affected
            .iter_mut()
            .filter(|hit| hit.outcome.fate == VolumeFate::Retained && deletion.unretained.contains(hit.volume))
        {
            hit.outcome = VolumeOutcome { fate: VolumeFate::MayBeLost, copies_after: 0, ..hit.outcome };
            (hit.reclaim_policy, hit.caveat) = (None, Some(Caveat::PolicyChanges));
        }
        Seen { doubts: self.doubts(deletion, &qualified, evidence_doubts), volumes: gravest_of_each(affected) }
    }

    fn doubts(
        &self,
        deletion: &StorageDeletion<'_>,
        qualified: &str,
        evidence_doubts: &EvidenceDoubts<'a>,
    ) -> Vec<EvidenceDoubt<'a>> {
        let facts = self.model.index.facts;
        let needs_owners = matches!(
            deletion.object_kind,
            StorageObjectKind::Release | StorageObjectKind::Crd | StorageObjectKind::Object
        ) && deletion.uninstall.is_none();
        let knows_owners = facts.has(Kind::Claims) && !facts.lacks_claim_owners;
        let lacking = [
            (!facts.has(Kind::Volumes)).then_some(Kind::Volumes),
            (needs_owners && !knows_owners).then_some(Kind::Claims),
        ];
        let lacking: Vec<Kind> = lacking.into_iter().flatten().collect();
        let is_bound_as_in_state =
            |volume: &String| self.by_claim.get(qualified).into_iter().flatten().any(|own| own.name == *volume);
        let is_other_cluster = match deletion.object_kind {
            StorageObjectKind::Claim => !deletion.volume.as_ref().is_none_or(is_bound_as_in_state),
            StorageObjectKind::Volume => {
                !deletion.name.exposed_text().is_some_and(|name| self.by_id.contains_key(&name.to_lowercase()))
            }
            _ => false,
        };
        let own = [
            (!lacking.is_empty()).then_some(EvidenceDoubt::Lacks(lacking)),
            is_other_cluster.then_some(EvidenceDoubt::OtherVolume),
        ];
        evidence_doubts.doubts.iter().cloned().chain(own.into_iter().flatten()).collect()
    }

    fn of_claims(
        &self,
        claims: impl Iterator<Item = &'a Claim>,
        deleted_by: StorageObjectKind,
    ) -> Vec<AffectedVolume<'a>> {
        let affected = |claim: &'a Claim| {
            self.by_claim.get(claim.name.as_str()).into_iter().flatten().map(move |volume| {
                match self.reclaimed(volume) {
                    hit if deleted_by == StorageObjectKind::Release
                        && claim.is_kept_by_helm
                        && hit.outcome.fate != VolumeFate::Retained =>
                    {
                        AffectedVolume { caveat: Some(Caveat::KeptByHelm), ..self.hit(volume, VolumeFate::MayBeLost) }
                    }
                    hit => hit,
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
        let doubted = |hit: AffectedVolume<'a>| match hit.outcome.fate {
            VolumeFate::Retained => hit,
            _ => AffectedVolume {
                outcome: VolumeOutcome { fate: VolumeFate::MayBeLost, ..hit.outcome },
                caveat: Some(Caveat::OwnerInferred),
                ..hit
            },
        };
        self.of_claims(claims, StorageObjectKind::Object).into_iter().map(doubted).collect()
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
            .map(|volume| self.hit(volume, VolumeFate::MayBeLost))
            .collect()
    }

    fn uninstalled(&self, uninstall: Uninstalling, name: &str) -> Vec<AffectedVolume<'a>> {
        let facts = uninstall.facts;
        let is_confirmed = facts.certain_if_setting.as_ref().is_some_and(|wanted| {
            let mut settings = self.model.index.objects(&wanted.resource).iter();
            settings.any(|setting| setting.name == wanted.name && setting.field("value") == Some(&wanted.is))
        });
        let fate = match uninstall.is_certain || is_confirmed && !uninstall.skips_hooks {
            true => VolumeFate::Lost,
            false if facts.keeps_data => VolumeFate::MayBeOutOfService,
            false => VolumeFate::MayBeLost,
        };
        let has_name = |volume: &Volume, key: &String| {
            let value = if key == "handle" { volume.handle.as_ref() } else { volume.attributes.get(key) };
            value.is_some_and(|value| value == name)
        };
        let is_reached =
            |volume: &&Volume| facts.only_by.is_empty() || facts.only_by.iter().any(|key| has_name(volume, key));
        self.volumes_of_system(&facts.system).filter(is_reached).map(|volume| self.hit(volume, fate)).collect()
    }

    /// What its reclaim policy makes of a volume whose claim goes.
    fn reclaimed(&self, volume: &'a Volume) -> AffectedVolume<'a> {
        let fate = match volume.reclaim_policy.as_deref() {
            Some("Retain") => VolumeFate::Retained,
            Some(_) => VolumeFate::Lost,
            None => VolumeFate::MayBeLost,
        };
        AffectedVolume { reclaim_policy: volume.reclaim_policy.as_deref(), ..self.hit(volume, fate) }
    }

    fn hit(&self, volume: &'a Volume, fate: VolumeFate) -> AffectedVolume<'a> {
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
            copies_needed: 1,
            copies_after: if fate >= VolumeFate::MayBeLost { 0 } else { copies },
            fate,
            backup: placement.backup_of(name),
        };
        AffectedVolume { outcome, reclaim_policy: None, caveat: None, volume: &volume.name }
    }
}

fn namespace_of(claim: &str) -> &str {
    claim.split_once('/').map_or("", |(namespace, _)| namespace)
}

/// The worst off first.
fn gravest_of_each(mut affected: Vec<AffectedVolume<'_>>) -> Vec<AffectedVolume<'_>> {
    affected.sort_by_key(|hit| hit.outcome.fate);
    let by_name: BTreeMap<&str, AffectedVolume<'_>> = affected.into_iter().map(|hit| (hit.outcome.name, hit)).collect();
    let mut affected: Vec<AffectedVolume<'_>> = by_name.into_values().collect();
    affected.sort_by_key(|hit| std::cmp::Reverse(hit.outcome.fate));
    affected
}

impl<'a> DeletedVolumes<'a> {
    pub fn affected(&self) -> &[AffectedVolume<'a>] {
        self.seen.as_ref().map_or(&[], |seen| &seen.volumes)
    }

    /// Whether the evidence shows all that goes.
    pub fn is_settled(&self) -> bool {
        let holds_more = self.deletion.uninstall.is_some_and(|uninstall| uninstall.facts.holds_more);
        !holds_more && self.seen.as_ref().is_some_and(|seen| seen.doubts.is_empty())
    }
}
