//! The volumes that go with a destroyed resource that is no pool.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Terrain;
use super::storage::{Fate, Keeper, Thing, VolumeOutcome};
use crate::inventory::live_nodes::{Doubt, Standing};
use crate::inventory::{Disposal, Uninstalling};
use crate::kubernetes::facts::{Claim, Kind, Volume};
use crate::profiles::disposals::Sort;
use crate::profiles::storage::STORAGE;
use crate::util::grouping::grouped;

pub struct Fallout<'a> {
    pub disposal: &'a Disposal<'a>,
    /// None without cluster evidence.
    pub seen: Option<Seen<'a>>,
}

pub struct Seen<'a> {
    pub volumes: Vec<Hit<'a>>,
    /// Why these may not be all.
    pub doubts: Vec<Doubt<'a>>,
}

pub struct Hit<'a> {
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
pub(super) struct Holdings<'a> {
    terrain: &'a Terrain<'a>,
    by_claim: HashMap<&'a str, Vec<&'a Volume>>,
    by_namespace: HashMap<&'a str, Vec<&'a Volume>>,
    /// By name, and by handle in lower case.
    by_id: HashMap<String, Vec<&'a Volume>>,
    claims_by_release: HashMap<&'a str, Vec<&'a Claim>>,
    claims_by_owner: HashMap<&'a str, Vec<&'a Claim>>,
    /// By namespace, those with an owner whose release is not known.
    claims_of_unseen_owners: HashMap<&'a str, Vec<&'a Claim>>,
}

impl<'a> Holdings<'a> {
    pub fn new(terrain: &'a Terrain<'a>) -> Holdings<'a> {
        let (facts, placement) = (terrain.index.facts, &terrain.placement);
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
        Holdings {
            terrain,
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

    pub fn see(&self, disposal: &Disposal<'_>, standing: &Standing<'a>) -> Seen<'a> {
        let name = disposal.name.exposed_text().unwrap_or_default();
        let namespace = disposal.namespace.exposed_text().filter(|namespace| !namespace.is_empty());
        let qualified = format!("{}/{name}", namespace.as_deref().unwrap_or("default"));
        let reclaimed = |volumes: Option<&Vec<&'a Volume>>| -> Vec<Hit<'a>> {
            volumes.into_iter().flatten().map(|volume| self.reclaimed(volume)).collect()
        };
        let owned = disposal
            .kind
            .as_ref()
            .and_then(|kind| self.claims_by_owner.get(kind.as_str()))
            .into_iter()
            .flatten()
            .copied();
        let is_its_own = |claim: &&Claim| {
            claim.owners.iter().any(|(kind, owner)| Some(kind) == disposal.kind.as_ref() && *owner == name)
                && namespace.as_ref().is_none_or(|namespace| namespace == namespace_of(&claim.name))
        };
        let mut hits = match disposal.sort {
            Sort::Claim => reclaimed(self.by_claim.get(qualified.as_str())),
            Sort::Volume => reclaimed(self.by_id.get(&name.to_lowercase())),
            Sort::Disk => self
                .by_id
                .get(&name.to_lowercase())
                .into_iter()
                .flatten()
                .map(|volume| self.hit(volume, Fate::Lost))
                .collect(),
            Sort::Namespace => {
                reclaimed(self.by_namespace.get(name.as_str())).into_iter().chain(self.served_from(&name)).collect()
            }
            Sort::Release => self.of_claims(
                self.claims_by_release.get(qualified.as_str()).into_iter().flatten().copied(),
                Sort::Release,
            ),
            Sort::Definition => self.of_claims(owned, Sort::Definition),
            Sort::Object => self.of_claims(owned.filter(is_its_own), Sort::Object),
        };
        hits.extend(disposal.uninstall.into_iter().flat_map(|uninstall| self.uninstalled(uninstall, &name)));
        if disposal.sort == Sort::Release {
            hits.extend(self.of_inferred_owners(namespace.as_deref().unwrap_or("default"), &name));
        }
        for hit in
            hits.iter_mut().filter(|hit| hit.outcome.fate == Fate::Retained && disposal.unretained.contains(hit.volume))
        {
            hit.outcome = VolumeOutcome { fate: Fate::MayBeLost, copies_after: 0, ..hit.outcome };
            (hit.reclaim_policy, hit.caveat) = (None, Some(Caveat::PolicyChanges));
        }
        Seen { doubts: self.doubts(disposal, &qualified, standing), volumes: gravest_of_each(hits) }
    }

    fn doubts(&self, disposal: &Disposal<'_>, qualified: &str, standing: &Standing<'a>) -> Vec<Doubt<'a>> {
        let facts = self.terrain.index.facts;
        let needs_owners =
            matches!(disposal.sort, Sort::Release | Sort::Definition | Sort::Object) && disposal.uninstall.is_none();
        let knows_owners = facts.has(Kind::Claims) && !facts.lacks_claim_owners;
        let lacking = [
            (!facts.has(Kind::Volumes)).then_some(Kind::Volumes),
            (needs_owners && !knows_owners).then_some(Kind::Claims),
        ];
        let lacking: Vec<Kind> = lacking.into_iter().flatten().collect();
        let is_bound_as_in_state =
            |volume: &String| self.by_claim.get(qualified).into_iter().flatten().any(|own| own.name == *volume);
        let is_other_cluster = match disposal.sort {
            Sort::Claim => !disposal.volume.as_ref().is_none_or(is_bound_as_in_state),
            Sort::Volume => {
                !disposal.name.exposed_text().is_some_and(|name| self.by_id.contains_key(&name.to_lowercase()))
            }
            _ => false,
        };
        let own =
            [(!lacking.is_empty()).then_some(Doubt::Lacks(lacking)), is_other_cluster.then_some(Doubt::OtherVolume)];
        standing.doubts.iter().cloned().chain(own.into_iter().flatten()).collect()
    }

    fn of_claims(&self, claims: impl Iterator<Item = &'a Claim>, deleted_by: Sort) -> Vec<Hit<'a>> {
        let hits = |claim: &'a Claim| {
            self.by_claim.get(claim.name.as_str()).into_iter().flatten().map(move |volume| {
                match self.reclaimed(volume) {
                    hit if deleted_by == Sort::Release
                        && claim.is_kept_by_helm
                        && hit.outcome.fate != Fate::Retained =>
                    {
                        Hit { caveat: Some(Caveat::KeptByHelm), ..self.hit(volume, Fate::MayBeLost) }
                    }
                    hit => hit,
                }
            })
        };
        claims.flat_map(hits).collect()
    }

    /// Charts name and label their objects after the release.
    fn of_inferred_owners(&self, namespace: &str, release: &str) -> Vec<Hit<'a>> {
        let is_named_so =
            |owner: &str| owner.strip_prefix(release).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
        let seems_its = |claim: &&&Claim| {
            claim.instance.as_deref() == Some(release) || claim.owners.iter().any(|(_, owner)| is_named_so(owner))
        };
        let claims = self.claims_of_unseen_owners.get(namespace).into_iter().flatten().filter(seems_its).copied();
        let doubted = |hit: Hit<'a>| match hit.outcome.fate {
            Fate::Retained => hit,
            _ => Hit {
                outcome: VolumeOutcome { fate: Fate::MayBeLost, ..hit.outcome },
                caveat: Some(Caveat::OwnerInferred),
                ..hit
            },
        };
        self.of_claims(claims, Sort::Object).into_iter().map(doubted).collect()
    }

    fn volumes_of_system(&self, name: &str) -> impl Iterator<Item = &'a Volume> {
        let is_its =
            move |volume: &&Volume| STORAGE.system_of(&volume.driver).is_some_and(|system| system.name == name);
        self.terrain.index.facts.volumes.iter().filter(is_its)
    }

    /// The volumes of the storage systems that run in a namespace.
    fn served_from(&self, namespace: &str) -> Vec<Hit<'a>> {
        let by_custom =
            STORAGE.systems.iter().filter(|system| system.namespace == namespace).map(|system| system.name.as_str());
        let systems: BTreeSet<&str> =
            self.terrain.placement.keepers_in(namespace).into_iter().chain(by_custom).collect();
        systems
            .into_iter()
            .flat_map(|system| self.volumes_of_system(system))
            .map(|volume| self.hit(volume, Fate::MayBeLost))
            .collect()
    }

    fn uninstalled(&self, uninstall: Uninstalling, name: &str) -> Vec<Hit<'a>> {
        let facts = uninstall.facts;
        let is_confirmed = facts.certain_if_setting.as_ref().is_some_and(|wanted| {
            let mut settings = self.terrain.index.objects(&wanted.resource).iter();
            settings.any(|setting| setting.name == wanted.name && setting.field("value") == Some(&wanted.is))
        });
        let fate = match uninstall.is_certain || is_confirmed && !uninstall.skips_hooks {
            true => Fate::Lost,
            false if facts.keeps_data => Fate::MayBeOutOfService,
            false => Fate::MayBeLost,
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
    fn reclaimed(&self, volume: &'a Volume) -> Hit<'a> {
        let fate = match volume.reclaim_policy.as_deref() {
            Some("Retain") => Fate::Retained,
            Some(_) => Fate::Lost,
            None => Fate::MayBeLost,
        };
        Hit { reclaim_policy: volume.reclaim_policy.as_deref(), ..self.hit(volume, fate) }
    }

    fn hit(&self, volume: &'a Volume, fate: Fate) -> Hit<'a> {
        let placement = &self.terrain.placement;
        let name = placement.name_of(volume);
        let copies = placement.copies_of(name).unwrap_or(1);
        let outcome = VolumeOutcome {
            name,
            thing: Thing::Volume,
            size: volume.size.as_deref(),
            keeper: Keeper {
                name: STORAGE.system_of(&volume.driver).map_or(&volume.driver, |system| &system.name),
                namespace: None,
            },
            application: None,
            copies_now: copies,
            copies_needed: 1,
            copies_after: if fate >= Fate::MayBeLost { 0 } else { copies },
            fate,
            backup: placement.backup_of(name),
            goes_with_pools: false,
        };
        Hit { outcome, reclaim_policy: None, caveat: None, volume: &volume.name }
    }
}

fn namespace_of(claim: &str) -> &str {
    claim.split_once('/').map_or("", |(namespace, _)| namespace)
}

/// The worst off first.
fn gravest_of_each(mut hits: Vec<Hit<'_>>) -> Vec<Hit<'_>> {
    hits.sort_by_key(|hit| hit.outcome.fate);
    let by_name: BTreeMap<&str, Hit<'_>> = hits.into_iter().map(|hit| (hit.outcome.name, hit)).collect();
    let mut hits: Vec<Hit<'_>> = by_name.into_values().collect();
    hits.sort_by_key(|hit| std::cmp::Reverse(hit.outcome.fate));
    hits
}

impl<'a> Fallout<'a> {
    pub fn hits(&self) -> &[Hit<'a>] {
        self.seen.as_ref().map_or(&[], |seen| &seen.volumes)
    }

    /// Whether the evidence shows all that goes.
    pub fn is_settled(&self) -> bool {
        let holds_more = self.disposal.uninstall.is_some_and(|uninstall| uninstall.facts.holds_more);
        !holds_more && self.seen.as_ref().is_some_and(|seen| seen.doubts.is_empty())
    }
}
