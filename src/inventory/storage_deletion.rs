//! The destroyed resources that are no pools, but may take volumes with them.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::{machines, signs};
use crate::profiles::storage::ObjectKind;
use crate::profiles::storage_objects::{STORAGE_OBJECTS, StorageObjectType, UninstallFacts};
use crate::profiles::{Attribute, Condition, Names, Scope, Sides, Truth};
use crate::terraform::plan::{Action, Resource, Value};

/// Any Kubernetes object may own claims.
static ANY_OBJECT: LazyLock<StorageObjectType> = LazyLock::new(StorageObjectType::default);

/// What the plan does to the objects that volumes depend on.
#[derive(Default)]
pub struct StorageChanges<'a> {
    pub deletions: Vec<StorageDeletion<'a>>,
    /// Each may be a deleted one under a new address.
    pub created: Vec<(ObjectIdentity, &'a Resource)>,
    /// The volumes that get a reclaim policy other than Retain.
    pub unretained_volumes: HashSet<String>,
    /// The disks that are members of etcd, each with what the members of its cluster share.
    pub etcd_disks: Vec<(&'a Resource, String)>,
    /// The ids of each disk that is attached now, and of its machine.
    pub(super) attachments: Vec<(String, String)>,
}

/// What tells an object from all others in its cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectIdentity {
    kind: ObjectKind,
    group_kind: Option<String>,
    namespace: Option<String>,
    name: String,
}

pub struct StorageDeletion<'a> {
    pub resource: &'a Resource,
    pub object_kind: ObjectKind,
    pub name: &'a Value,
    /// Null where the plan leaves it to the provider.
    pub namespace: &'a Value,
    /// The `group/Kind` of the objects that go: its own, or the one that a definition defines.
    pub kind: Option<String>,
    /// What tells it from its namesake in another cluster, where the plan has that.
    pub uid: Option<String>,
    /// The volume that state has for a claim.
    pub volume: Option<String>,
    pub uninstall: Option<Uninstalling>,
    /// None where its name is not known.
    pub identity: Option<ObjectIdentity>,
    /// Whether the plan alone shows that volumes go with it.
    pub shows_data: bool,
    /// That of the volume, or of the claim's volume, where the plan holds it.
    pub reclaim_policy: Option<String>,
    /// The position among the pools of the machine that a disk is attached to, if that is a node.
    pub machine: Option<usize>,
    pub is_etcd_member: bool,
    /// Whether a disk's name or tags speak of data.
    pub(super) names_data: bool,
}

#[derive(Clone, Copy)]
pub struct Uninstalling {
    pub facts: &'static UninstallFacts,
    /// Whether the resource's own settings make the loss certain.
    pub is_certain: bool,
    pub skips_hooks: bool,
}

/// One side of a resource, with the facts about its type.
#[derive(Clone, Copy)]
struct ObjectState<'a> {
    resource: &'a Resource,
    values: &'a Value,
    facts: &'static StorageObjectType,
}

pub(super) fn all<'a>(resources: &[&'a Resource]) -> StorageChanges<'a> {
    let sides = |values: fn(&'a Resource) -> &'a Value| {
        resources.iter().filter_map(move |resource| ObjectState::of(resource, values(resource)))
    };
    let created = sides(|resource| &resource.after).filter(|side| side.resource.action == Action::Create);
    let created = created.filter_map(|side| Some((side.identity()?, side.resource))).collect();
    let existing: Vec<ObjectState<'a>> =
        sides(|resource| &resource.before).filter(|side| *side.values != Value::Null).collect();
    let disks: HashSet<String> = existing
        .iter()
        .filter_map(|side| Some(side.facts.disk.first(side.values).exposed_text()?.to_lowercase()))
        .collect();
    let stateful = existing.iter().filter(|side| side.holds_data());
    let namespaces: HashSet<String> = stateful.filter_map(|side| side.namespace().exposed_text()).collect();
    let updated = sides(|resource| &resource.after)
        .filter(|side| side.facts.is == ObjectKind::Volume && side.resource.action == Action::Update);
    let is_unretained = |side: &ObjectState<'a>| {
        let policy = side.facts.reclaim_policy.first(side.values);
        *policy != Value::Null && policy.exposed_text().as_deref() != Some("Retain")
    };
    let unretained_volumes: HashSet<String> =
        updated.filter(is_unretained).filter_map(|side| side.name().exposed_text()).collect();
    let policies: HashMap<String, String> = existing
        .iter()
        .filter_map(|side| {
            Some((side.name().exposed_text()?, side.facts.reclaim_policy.first(side.values).public_text()?))
        })
        .filter(|(volume, _)| !unretained_volumes.contains(volume))
        .collect();
    let deletion = |side: &ObjectState<'a>| {
        let name = side.name().exposed_text().unwrap_or_default();
        let volume = side.facts.volume.first(side.values).exposed_text().filter(|volume| !volume.is_empty());
        let own_volume = if side.facts.is == ObjectKind::Volume { Some(&name) } else { volume.as_ref() };
        StorageDeletion {
            resource: side.resource,
            object_kind: side.facts.is,
            name: side.name(),
            namespace: side.namespace(),
            kind: side.kind(),
            uid: ["metadata.0.uid", "metadata.first_deployed", "id"]
                .iter()
                .find_map(|path| side.at(path).exposed_text()),
            reclaim_policy: own_volume.and_then(|volume| policies.get(volume)).cloned(),
            volume,
            uninstall: side.uninstall(),
            machine: None,
            is_etcd_member: side.etcd_cluster().is_some(),
            names_data: side.names_data(),
            identity: side.identity(),
            shows_data: match side.facts.is {
                ObjectKind::Namespace => signs::names_data(&name) || namespaces.contains(&name),
                ObjectKind::Disk => disks.contains(&name.to_lowercase()) || side.etcd_cluster().is_some(),
                _ => side.holds_data(),
            },
        }
    };
    let deletions = existing
        .iter()
        .filter(|side| side.resource.action.destroys() && !side.meets_any(&side.facts.kept_by))
        .map(deletion)
        .collect();
    let etcd_disks = existing.iter().filter_map(|side| Some((side.resource, side.etcd_cluster()?))).collect();
    let attachment = |side: &ObjectState<'a>| {
        Some((side.name().exposed_text()?, side.facts.machine.first(side.values).exposed_text()?))
    };
    let attachments = existing.iter().filter_map(attachment).collect();
    StorageChanges { deletions, created, unretained_volumes, etcd_disks, attachments }
}

impl<'a> ObjectState<'a> {
    fn of(resource: &'a Resource, values: &'a Value) -> Option<ObjectState<'a>> {
        let facts = STORAGE_OBJECTS.of(&resource.kind).or_else(|| resource.held_in.as_ref().map(|_| &*ANY_OBJECT))?;
        Some(ObjectState { resource, values, facts })
    }

    fn at(&self, path: &str) -> &'a Value {
        Attribute::unchecked(path).first(self.values)
    }

    /// A typed resource has its metadata in a block, and a manifest in a map.
    fn named(&self, own: &Names, key: &str) -> &'a Value {
        let block = if self.resource.held_in.is_some() { "metadata" } else { "metadata.0" };
        if own.is_empty() { self.at(&format!("{block}.{key}")) } else { own.first(self.values) }
    }

    fn name(&self) -> &'a Value {
        self.named(&self.facts.name, "name")
    }

    fn namespace(&self) -> &'a Value {
        self.named(&self.facts.namespace, "namespace")
    }

    fn kind(&self) -> Option<String> {
        match self.facts.is {
            ObjectKind::Crd => Some(format!(
                "{}/{}",
                self.at("spec.group").exposed_text()?,
                self.at("spec.names.kind").exposed_text()?
            )),
            ObjectKind::Object => Some(self.facts.kind.as_ref().unwrap_or(&self.resource.kind).clone()),
            _ => None,
        }
    }

    fn identity(&self) -> Option<ObjectIdentity> {
        Some(ObjectIdentity {
            kind: self.facts.is,
            group_kind: self.kind(),
            namespace: self.namespace().exposed_text(),
            name: match self.facts.is {
                ObjectKind::Disk => {
                    self.facts.lasting_name.first(self.values).exposed_text().filter(|name| !name.is_empty())?
                }
                _ => self.name().exposed_text()?,
            },
        })
    }

    fn scope(&self) -> Scope<'a> {
        Scope::of(Sides { before: self.values, after: self.values })
    }

    fn meets_any(&self, conditions: &[Condition]) -> bool {
        self.scope().any(conditions) == Truth::Yes
    }

    fn etcd_cluster(&self) -> Option<String> {
        let prefix = self.facts.etcd_tag.as_ref()?;
        let tags = machines::tags(&self.facts.tags, self.values);
        let etcd = &tags.iter().find(|tag| tag.key.starts_with(prefix))?.key;
        Some(format!("{etcd} {}", machines::tagged_cluster(&tags).unwrap_or_default()))
    }

    fn names_data(&self) -> bool {
        let tags = machines::tags(&self.facts.tags, self.values).into_iter().flat_map(|tag| tag.value.exposed_text());
        tags.chain(self.facts.lasting_name.exposed_texts(self.values)).any(|text| signs::names_data(&text))
    }

    fn holds_data(&self) -> bool {
        matches!(self.facts.is, ObjectKind::Claim | ObjectKind::Volume)
            || self.meets_any(&self.facts.owns_claims)
            || self.uninstall().is_some()
    }

    fn uninstall(&self) -> Option<Uninstalling> {
        let chart = self.facts.chart.first(self.values).exposed_text().unwrap_or_default();
        let name = self.name().exposed_text().unwrap_or_default();
        let facts = STORAGE_OBJECTS.uninstalls.iter().find(|uninstall| match self.facts.is {
            ObjectKind::Release => uninstall.charts.iter().any(|own| own == chart_name(&chart)),
            ObjectKind::Crd => uninstall.definitions.contains(&name),
            _ => uninstall.kinds.contains(&self.resource.kind),
        })?;
        Some(Uninstalling {
            facts,
            is_certain: !facts.certain_if.is_empty() && self.scope().all(&facts.certain_if) == Truth::Yes,
            skips_hooks: self.meets_any(&self.facts.skips_hooks),
        })
    }
}

/// A chart may be given as a path or a URL, and as an archive with its version.
pub(super) fn chart_name(chart: &str) -> &str {
    let file = chart.trim_end_matches('/').rsplit('/').next().unwrap_or(chart);
    let starts_version =
        |(dash, _): &(usize, &str)| file[dash + 1..].trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    file.match_indices('-').find(starts_version).map_or(file, |(dash, _)| &file[..dash])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_chart_is_named_without_its_place_or_version() {
        for chart in [
            "rook-ceph",
            "./charts/rook-ceph/",
            "oci://example.test/rook-ceph",
            "https://example.test/rook-ceph-v1.16.0.tgz",
        ] {
            assert_eq!(super::chart_name(chart), "rook-ceph");
        }
    }
}
