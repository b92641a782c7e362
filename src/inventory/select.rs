//! Picks out of a plan the resources that bear on pools or volumes.

use std::rc::Rc;

use foldhash::HashSet;

use super::{hidden_sizes, manifest, requests, signs};
use crate::profiles::profile::PoolProfile;
use crate::profiles::storage_objects::STORAGE_OBJECTS;
use crate::profiles::{Catalog, TypeProfile};
use crate::terraform::plan::{Plan, PlanError, Resource, Secrecy, Secrets};

pub struct Resources {
    pub(super) typed: Vec<Typed>,
    pub secrets: Secrets,
}

pub(super) struct Typed {
    pub resource: Resource,
    pub profile: Rc<TypeProfile>,
}

impl Resources {
    pub fn select(plan: &Plan<'_>, catalog: &Catalog, secrecy: Secrecy) -> Result<Resources, PlanError> {
        let wanted = wanted_types(plan, catalog);
        let selection = plan.select(secrecy, |kind| wanted.contains(kind))?;
        let mut typed = Vec::new();
        for mut resource in selection.resources {
            if let Some(manifest) = &catalog.profile(&resource.kind).manifest {
                manifest::unwrap(&mut resource, manifest, catalog, &selection.secrets)?;
            }
            let profile = catalog.profile(&resource.kind);
            for name in profile.pools.iter().flat_map(|pool| &pool.decoded) {
                manifest::decode(&mut resource, name, &selection.secrets);
            }
            if matches!(secrecy, Secrecy::Full) {
                profile.pools.iter().for_each(|pool| hidden_sizes::conceal(&mut resource, pool));
            }
            typed.push(Typed { resource, profile });
        }
        requests::carry_out(&mut typed);
        Ok(Resources { typed, secrets: selection.secrets })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Resource> + Clone {
        self.typed.iter().map(|typed| &typed.resource)
    }
}

fn wanted_types(plan: &Plan<'_>, catalog: &Catalog) -> HashSet<String> {
    let profiles: Vec<(&str, Rc<TypeProfile>)> =
        plan.types().into_iter().map(|kind| (kind, catalog.profile(kind))).collect();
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
    let is_storage_object = |kind: &&str| STORAGE_OBJECTS.of(kind).is_some();
    if plan
        .destroyed_types()
        .into_iter()
        .any(|kind| is_storage_object(&kind) || catalog.profile(kind).manifest.is_some())
    {
        wanted.extend(plan.types().into_iter().filter(is_storage_object).map(str::to_owned));
    }
    wanted
}
