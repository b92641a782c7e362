//! Longhorn's settings, and what they allow one volume.

use std::collections::BTreeMap;

use crate::kubernetes::Index;
use crate::kubernetes::facts::Object;

/// Such a volume's one replica is bound to the node where it is attached.
pub(super) fn is_strict_local(state: Option<&Object>) -> bool {
    state.and_then(|state| state.field("spec.dataLocality")) == Some("strict-local")
}

/// What a volume says in the place of a setting. None if it leaves that to the setting.
pub(super) fn own_choice(field: Option<&str>) -> Option<bool> {
    match field? {
        "enabled" => Some(true),
        "disabled" => Some(false),
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub(super) struct LonghornSettings<'f> {
    rebuilds_at_all: bool,
    /// One value, or in newer versions a JSON object with one for each data engine.
    offline_rebuilding: &'f str,
    /// Whether a drain moves the replicas itself, those of detached volumes too.
    evicts_on_drain: bool,
    /// Whether a node that holds the last healthy replica of a volume is kept from being drained.
    pub protects_last_replica: bool,
    pub has_no_backup_target: bool,
    /// Whether a drain waits until every replica has left the node.
    pub evicts_every_replica: bool,
    /// Of a disk, less its reserve, how many percent may be promised to replicas.
    pub over_provisioning: i64,
    /// How many percent of a disk have to stay free.
    pub minimal_available: i64,
    /// Whether two replicas of a volume may share a node, and a zone.
    pub shares_nodes: bool,
    pub shares_zones: bool,
    /// Whether a volume that selects no tag may use a node, and a disk, that has tags.
    pub allows_any_node: bool,
    pub allows_any_disk: bool,
}

impl<'f> LonghornSettings<'f> {
    /// A setting that the evidence lacks has its default.
    pub fn of(index: &Index<'f>) -> LonghornSettings<'f> {
        let value = |name: &str| {
            let setting = index.objects("settings.longhorn.io").iter().find(|setting| setting.name == name);
            setting.and_then(|setting| setting.field("value")).unwrap_or_default()
        };
        let targets = index.objects("backuptargets.longhorn.io");
        LonghornSettings {
            rebuilds_at_all: value("concurrent-replica-rebuild-per-node-limit") != "0",
            offline_rebuilding: value("offline-replica-rebuilding"),
            evicts_on_drain: value("node-drain-policy").starts_with("block-for-eviction"),
            protects_last_replica: !["always-allow", "allow-if-replica-is-stopped"]
                .contains(&value("node-drain-policy")),
            evicts_every_replica: value("node-drain-policy") == "block-for-eviction",
            over_provisioning: value("storage-over-provisioning-percentage").parse().unwrap_or(100),
            minimal_available: value("storage-minimal-available-percentage").parse().unwrap_or(25),
            shares_nodes: value("replica-soft-anti-affinity") == "true",
            shares_zones: value("replica-zone-soft-anti-affinity") != "false",
            allows_any_node: value("allow-empty-node-selector-volume") != "false",
            allows_any_disk: value("allow-empty-disk-selector-volume") != "false",
            has_no_backup_target: !targets.is_empty() && targets.iter().all(|target| !target.is_on("status.available")),
        }
    }

    /// A volume whose engine is not known may have any.
    fn rebuilds_detached(&self, engine: Option<&str>) -> bool {
        let Ok(by_engine) = serde_json::from_str::<BTreeMap<String, serde_json::Value>>(self.offline_rebuilding) else {
            return self.offline_rebuilding == "true";
        };
        let is_on = |value: &serde_json::Value| *value == "true" || *value == true;
        engine.map_or(!by_engine.is_empty() && by_engine.values().all(is_on), |engine| {
            by_engine.get(engine).is_some_and(is_on)
        })
    }

    /// Whether the volume can get onto new nodes during a drained roll. A rebuild needs a spare piece to copy from.
    pub fn can_move(&self, state: Option<&Object>, is_mounted: bool, has_spare: bool) -> bool {
        let field = |path: &str| state.and_then(|state| state.field(path));
        let is_attached = field("status.state").map_or(is_mounted, |state| state == "attached");
        let rebuilds_detached = own_choice(field("spec.offlineRebuilding"))
            .unwrap_or_else(|| self.rebuilds_detached(field("spec.dataEngine")));
        self.rebuilds_at_all
            && !is_strict_local(state)
            && (self.evicts_on_drain || has_spare && (is_attached || rebuilds_detached))
    }
}
