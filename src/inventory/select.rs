//! Picks out of a plan the resources that bear on pools or volumes.

use std::rc::Rc;

use foldhash::HashSet;

use super::{hidden_sizes, manifest, requests, signs};
use crate::profiles::dependencies::DEPENDENCIES;
use crate::profiles::machines::MACHINES;
use crate::profiles::profile::PoolProfile;
use crate::profiles::storage_objects::STORAGE_OBJECTS;
use crate::profiles::{Catalog, TypeProfile};
use crate::terraform::plan::{Action, Plan, PlanError, Resource, Secrecy, Secrets, Selection, Wanted};

pub struct Resources {
    pub(super) typed: Vec<Typed>,
    /// What state has and the plan leaves out. It does not change, but it still counts on what does.
    pub(super) unplanned: Vec<Typed>,
    pub secrets: Secrets,
}

pub(super) struct Typed {
    pub resource: Resource,
    pub profile: Rc<TypeProfile>,
}

impl Resources {
    /// Also all that the plan destroys, since a resource of any type may be a node, or be held by one.
    pub fn select(plan: &Plan<'_>, catalog: &Catalog) -> Result<Resources, PlanError> {
        let types: HashSet<&str> = plan.types().into_iter().chain(plan.unplanned_types()).collect();
        let (mut wanted, destroyed) = (wanted_types(plan, &types, catalog), plan.destroyed_types());
        let is_watched = |kind: &&str| !wanted.contains(*kind) && DEPENDENCIES.is_watched(kind);
        wanted.extend(Vec::from_iter(types.into_iter().filter(is_watched).map(str::to_owned)));
        let want = |kind: &str, action: Action| match wanted.contains(kind) {
            true => Wanted::Yes,
            false if (action.destroys() || action.creates()) && destroyed.contains(kind) => Wanted::IfReadable,
            false => Wanted::No,
        };
        let Selection { resources, secrets } = plan.select(Secrecy::Full, want)?;
        let unplanned = plan.select_unplanned(&secrets, |kind| !resources.is_empty() && wanted.contains(kind))?;
        let read = |resources: Vec<Resource>| -> Result<Vec<Typed>, PlanError> {
            resources
                .into_iter()
                .map(|resource| Typed::read(resource, catalog, &secrets).map(Typed::concealed))
                .collect()
        };
        let (mut typed, unplanned) = (read(resources)?, read(unplanned)?);
        requests::carry_out(&mut typed);
        Ok(Resources { typed, unplanned, secrets })
    }

    /// The pools that are no machines, with only that hidden which `secrecy` hides.
    pub fn select_pools(plan: &Plan<'_>, catalog: &Catalog, secrecy: Secrecy) -> Result<Resources, PlanError> {
        let is_machine = |kind: &&str| {
            let pools = &catalog.profile(kind).pools;
            !pools.is_empty() && pools.iter().all(|pool| pool.machine.is_some())
        };
        let wanted = wanted_types(plan, &plan.types().into_iter().filter(|kind| !is_machine(kind)).collect(), catalog);
        let Selection { resources, secrets } =
            plan.select(secrecy, |kind, _| if wanted.contains(kind) { Wanted::Yes } else { Wanted::No })?;
        let read = resources.into_iter().map(|resource| Typed::read(resource, catalog, &secrets));
        let mut typed: Vec<Typed> = read.collect::<Result<_, _>>()?;
        requests::carry_out(&mut typed);
        Ok(Resources { typed, unplanned: Vec::new(), secrets })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Resource> + Clone {
        self.typed.iter().map(|typed| &typed.resource)
    }

    pub(super) fn with_unplanned(&self) -> impl Iterator<Item = &Typed> + Clone {
        self.typed.iter().chain(&self.unplanned)
    }
}

impl Typed {
    fn read(mut resource: Resource, catalog: &Catalog, secrets: &Secrets) -> Result<Typed, PlanError> {
        if let Some(manifest) = &catalog.profile(&resource.kind).manifest {
            manifest::unwrap(&mut resource, manifest, catalog, secrets)?;
        }
        let profile = catalog.profile(&resource.kind);
        for name in profile.pools.iter().flat_map(|pool| &pool.decoded) {
            manifest::decode(&mut resource, name, secrets);
        }
        Ok(Typed { resource, profile })
    }

    /// Hides what only its profile knows to be secret.
    fn concealed(mut self) -> Typed {
        for pool in &self.profile.pools {
            hidden_sizes::conceal(&mut self.resource, pool);
            for script in pool.machine.iter().flat_map(|machine| &machine.scripts.0) {
                self.resource.before.conceal_at(&script.path().0);
                self.resource.after.conceal_at(&script.path().0);
            }
        }
        self
    }
}

/// Whether any rule could have something to say of a resource of this type.
pub fn is_judged(kind: &str, catalog: &Catalog) -> bool {
    let profile = catalog.profile(kind);
    let has_profile = !profile.clusters.is_empty() || !profile.pools.is_empty() || profile.manifest.is_some();
    let is_depended_on = DEPENDENCIES.is_watched(kind)
        || DEPENDENCIES.installer(kind).is_some()
        || DEPENDENCIES.held(kind).noun.is_some();
    has_profile || is_depended_on || STORAGE_OBJECTS.of(kind).is_some()
}

/// Those of `types` whose every resource is needed, whether or not it changes.
fn wanted_types(plan: &Plan<'_>, types: &HashSet<&str>, catalog: &Catalog) -> HashSet<String> {
    let profiles: Vec<(&str, Rc<TypeProfile>)> = types.iter().map(|kind| (*kind, catalog.profile(kind))).collect();
    let pools: Vec<&PoolProfile> = profiles.iter().flat_map(|(_, profile)| &profile.pools).collect();
    let has_roles = pools.iter().any(|pool| !pool.attributes.role.is_empty());
    let is_wanted = |profile: &TypeProfile| {
        !profile.clusters.is_empty()
            || !profile.pools.is_empty()
            || profile.manifest.is_some()
            || has_roles && !profile.access.is_empty()
    };
    let mut wanted: HashSet<String> =
        profiles.iter().filter(|(_, profile)| is_wanted(profile)).map(|(kind, _)| (*kind).to_owned()).collect();
    wanted.extend(pools.iter().flat_map(|pool| pool.all_links()).flat_map(|(_, link)| link.types.iter().cloned()));
    if !wanted.is_empty() {
        wanted.extend(signs::HELM_RELEASES.map(str::to_owned));
    }
    if pools.iter().any(|pool| pool.machine.is_some()) {
        wanted.extend(MACHINES.node_lists.iter().flat_map(|list| list.types.iter().cloned()));
    }
    let is_storage_object = |kind: &&str| STORAGE_OBJECTS.of(kind).is_some();
    let may_take_volumes = |kind: &str| is_storage_object(&kind) || catalog.profile(kind).manifest.is_some();
    if plan.destroyed_types().into_iter().any(may_take_volumes) {
        wanted.extend(types.iter().copied().filter(is_storage_object).map(str::to_owned));
    }
    wanted
}
