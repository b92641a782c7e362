//! The resources that are no pools and that apply takes away, and those beside the pools that may hold their ids.

use std::collections::HashMap;

use super::select::{Resources, Typed};
use super::storage_deletion::chart_name;
use crate::profiles::dependencies::{DEPENDENCIES, Essential, HeldAs, HeldType, Installer};
use crate::profiles::storage::ObjectKind;
use crate::profiles::storage_objects::STORAGE_OBJECTS;
use crate::profiles::{Attribute, Condition, Names, Scope, Sides, Truth};
use crate::terraform::plan::{Action, Path, Resource, Value};
use crate::util::grouping::grouped;

#[derive(Default)]
pub struct Dependencies<'a> {
    pub removals: Vec<Removal<'a>>,
    /// What holds ids for a holder, as a launch template does.
    pub templates: Vec<&'a Resource>,
    /// StorageClasses and node classes, and the pools and clusters that the plan leaves out.
    pub other_holders: Vec<OtherHolder<'a>>,
    /// The resources that apply deletes or replaces, and that are neither pools, machines nor clusters.
    pub destroyed: Vec<&'a Resource>,
}

pub struct OtherHolder<'a> {
    pub resource: &'a Resource,
    /// Where it repeats pools that are judged by themselves.
    pub pool_blocks: Vec<Path>,
}

/// A resource that is deleted, replaced or switched off.
pub struct Removal<'a> {
    pub resource: &'a Resource,
    pub held: &'static HeldType,
    /// The resource that makes the same thing again under another address.
    pub successor: Option<&'a Resource>,
    pub installed: Option<Installed<'a>>,
}

/// Something that a cluster cannot do without, and that the resource installed.
pub struct Installed<'a> {
    pub installer: &'static Installer,
    pub essential: &'static Essential,
    pub name: &'a Value,
}

/// What stays the same when only the Terraform address changes.
type LastingName<'a> = (&'a str, [Option<String>; 3]);

impl Removal<'_> {
    pub fn is_made_again(&self) -> bool {
        self.resource.action.creates() || self.successor.is_some()
    }
}

pub(super) fn of(resources: &Resources) -> Dependencies<'_> {
    let is_other = |typed: &&Typed| typed.profile.pools.is_empty() && typed.profile.clusters.is_empty();
    let others = || resources.typed.iter().filter(is_other).map(|typed| &typed.resource);
    let created = others().filter(|resource| resource.action == Action::Create);
    let created = grouped(created.map(|resource| (lasting_name(resource, &resource.after), resource)));
    let removals: Vec<Removal<'_>> = others().filter_map(|resource| removal(resource, &created)).collect();
    let destroyed = others().filter(|resource| resource.action.destroys()).collect();
    if removals.is_empty() {
        return Dependencies { destroyed, ..Dependencies::default() };
    }
    let all = || resources.with_unplanned().map(|typed| &typed.resource);
    let classes = all().filter(|resource| DEPENDENCIES.classes.cover(&resource.kind));
    let unplanned = resources.unplanned.iter().filter(|typed| typed.is_pool_or_cluster());

    Dependencies {
        removals,
        templates: all().filter(|resource| DEPENDENCIES.held(&resource.kind).holds_more).collect(),
        other_holders: (classes.map(|resource| OtherHolder { resource, pool_blocks: Vec::new() }))
            .chain(
                unplanned
                    .map(|typed| OtherHolder { resource: &typed.resource, pool_blocks: typed.profile.pool_blocks() }),
            )
            .collect(),
        destroyed,
    }
}

fn removal<'a>(resource: &'a Resource, created: &HashMap<LastingName<'a>, Vec<&'a Resource>>) -> Option<Removal<'a>> {
    let held = matches!(resource.action, Action::Update | Action::Delete | Action::Replace { .. })
        .then(|| DEPENDENCIES.held(&resource.kind))?;
    let goes = match resource.action {
        Action::Update => {
            !held.switched_off_when.is_empty()
                && Scope::of(Sides::of(Some(resource))).all(&held.switched_off_when) == Truth::Yes
        }
        _ => !is_met(resource, &DEPENDENCIES.kept_by) && !is_beside_the_point(resource, held),
    };
    let namesakes =
        created.get(&lasting_name(resource, &resource.before)).filter(|_| resource.action == Action::Delete);
    goes.then(|| Removal {
        resource,
        held,
        successor: namesakes.filter(|all| all.len() == 1 && resource.deposed.is_none()).map(|all| all[0]),
        installed: installed(resource),
    })
}

/// A delete runs on the old values.
fn is_met(resource: &Resource, conditions: &[Condition]) -> bool {
    Scope::of(Sides { before: &resource.before, after: &resource.before }).any(conditions) == Truth::Yes
}

/// Whether its deletion takes away nothing that has its id, or is for `storage-destroy` to judge.
fn is_beside_the_point(resource: &Resource, held: &HeldType) -> bool {
    let Value::Map(attributes) = resource.before.exposed() else { return true };
    let has_parents_id = || {
        let mut arguments = attributes.iter().filter(|(name, _)| name.ends_with("_id") || name.ends_with("_arn"));
        arguments.any(|(_, value)| attributes.get("id").is_some_and(|id| id.same_as(value)))
    };
    let is_disk = STORAGE_OBJECTS
        .of(&resource.kind)
        .is_some_and(|object| matches!(object.is, ObjectKind::Disk | ObjectKind::Attachment));
    DEPENDENCIES.inert_types.cover(&resource.kind)
        || is_disk
        || held.is != HeldAs::Key && DEPENDENCIES.attachment_types.cover(&resource.kind) && has_parents_id()
}

fn installed(resource: &Resource) -> Option<Installed<'_>> {
    let installer = DEPENDENCIES.installer(&resource.kind).filter(|installer| !is_met(resource, &installer.kept_by))?;
    let product = installer.product.first(&resource.before).exposed_text().unwrap_or_default();
    let fits = |essential: &&Essential| {
        essential.sorts.iter().any(|sort| installer.sorts.contains(sort))
            && (essential.products.is_empty() || essential.products.iter().any(|own| own == chart_name(&product)))
    };
    let essential =
        DEPENDENCIES.essentials.iter().find(fits).filter(|essential| !is_met(resource, &essential.unless))?;
    Some(Installed { installer, essential, name: named(&installer.name, "metadata.name", &resource.before) })
}

fn named<'a>(own: &Names, otherwise: &str, object: &'a Value) -> &'a Value {
    if own.is_empty() { Attribute::unchecked(otherwise).first(object) } else { own.first(object) }
}

fn lasting_name<'a>(resource: &'a Resource, object: &Value) -> LastingName<'a> {
    let parts = match DEPENDENCIES.installer(&resource.kind) {
        Some(Installer { name, namespace, cluster, .. }) => [
            named(name, "metadata.name", object),
            named(namespace, "metadata.namespace", object),
            cluster.first(object),
        ],
        None => [DEPENDENCIES.names.first(object), &Value::Null, &Value::Null],
    };
    (&resource.kind, parts.map(|part| part.exposed_text().filter(|text| !text.is_empty())))
}
