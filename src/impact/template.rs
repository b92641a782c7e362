//! What the plan makes of a pool's nodes: their labels, taints and size.

use std::collections::BTreeSet;

use super::taints;
use crate::disruption::{MachineType, NodeEdit, NodeTemplate, PlannedNodeTaint};
use crate::inventory::{PlannedTaint, Pool};
use crate::kubernetes::scheduling_spec::Taint;
use crate::profiles::storage::STORAGE;
use crate::profiles::{Names, Truth};
use crate::terraform::plan::{Change, Value};

pub(super) fn of_running_nodes(pool: &Pool<'_>) -> NodeEdit {
    let mut edit = NodeEdit::default();
    if !pool.profile.labels_spare_running_nodes {
        edit_labels(&mut edit, pool);
    }
    if taints::reach_running_nodes(pool) {
        edit_taints(&mut edit, pool);
        // The service leaves a running node as it is for a taint that does not change.
        let old = edit.removed_taints.clone();
        edit.removed_taints.retain(|old| edit.taints.iter().all(|new| new.taint != *old));
        edit.taints.retain(|new| !old.contains(&new.taint));
    }
    edit
}

/// `has_nodes` tells whether the evidence lists a node of the pool for a new one to be like.
pub(super) fn of_new_nodes(pool: &Pool<'_>, has_nodes: bool, startup_taints: &BTreeSet<String>) -> NodeTemplate {
    let names = &pool.profile.attributes;
    let edited = |names: &Names| -> Option<&Value> {
        let (old, new) = (names.first(pool.values.before), names.first(pool.values.after));
        (!has_nodes || !old.same_as(new)).then_some(new)
    };
    let machine_type = match edited(&names.machine_type) {
        _ if names.machine_type.is_empty() && pool.profile.size.always_autoscaled => MachineType::OnDemand,
        Some(planned) => planned.exposed_text().map_or(MachineType::Unknown, MachineType::Planned),
        None => MachineType::Unchanged,
    };
    // A node of another machine type is sized like one of another pool, which may allow more pods.
    let max_pods = match edited(&names.machine_type) {
        Some(_) => Some(names.max_pods.first(pool.values.after)),
        None => edited(&names.max_pods),
    };
    let max_pods = max_pods.and_then(|count| count.exposed_text()?.parse().ok()).filter(|count| *count > 0);
    let mut edit = NodeEdit::default();
    if pool.action.creates() || !has_nodes {
        name_pool(&mut edit, pool);
    }
    edit_labels(&mut edit, pool);
    edit_taints(&mut edit, pool);
    edit.taints.retain(|planned| !startup_taints.contains(&planned.taint.key));
    add_what_the_service_adds(&mut edit, pool);
    let is_of_disks = |change: &Change| {
        let path = change.path.to_string().to_lowercase();
        STORAGE.cluster.disk_words.iter().any(|word| path.contains(word))
    };
    let may_have_other_disks = machine_type != MachineType::Unchanged || pool.changes.iter().any(is_of_disks);
    NodeTemplate { edit, machine_type, max_pods, may_have_other_disks }
}

/// An id that is not known yet gets a value that no pod selects.
fn name_pool(edit: &mut NodeEdit, pool: &Pool<'_>) {
    let (keys, unknown) = (&pool.profile.nodes, format!("(new pool {})", pool.handle()));
    let id = pool.node_id().filter(|_| !pool.action.creates()).map_or(unknown.clone(), |(id, _)| id);
    edit.labels.extend(keys.id_label.clone().map(|key| (key, id)));
    let name = pool.new_name().exposed_text().unwrap_or(unknown);
    edit.labels.extend(keys.name_labels().map(|key| (key.clone(), name.clone())));
}

fn edit_labels(edit: &mut NodeEdit, pool: &Pool<'_>) {
    let (old, new) = (&pool.old.labels, &pool.new.labels);
    // A provider also leaves the labels unknown where none are configured.
    if pool.profile.attributes.labels.first(pool.values.after).holds_unknown() && !old.is_empty() {
        edit.is_incomplete = true;
    } else {
        edit.removed_labels.extend(old.iter().map(|label| label.key.clone()));
    }
    edit.labels.extend(new.iter().filter_map(|label| Some((label.key.clone(), label.value.exposed_text()?))));
}

fn edit_taints(edit: &mut NodeEdit, pool: &Pool<'_>) {
    let on_node = |planned: &PlannedTaint| {
        Some(PlannedNodeTaint { taint: as_on_node(planned)?, is_sensitive: planned.is_sensitive })
    };
    match taints::planned(pool).filter(|taint| taint.repels()).map(on_node).collect::<Option<Vec<_>>>() {
        Some(planned) => {
            edit.removed_taints.extend(pool.old.taints.iter().filter_map(as_on_node));
            edit.taints.extend(planned);
        }
        None => edit.is_incomplete = true,
    }
}

fn add_what_the_service_adds(edit: &mut NodeEdit, pool: &Pool<'_>) {
    for addition in &pool.profile.nodes.added {
        let (key, value) = (&addition.key, &addition.value);
        let taint = addition.taint.clone().map(|effect| Taint { key: key.clone(), value: value.clone(), effect });
        let [was_added, is_added] = [pool.scope().as_it_is(), pool.scope()].map(|scope| scope.all(&addition.when));
        if is_added == Truth::Yes || is_added == Truth::No && was_added == Truth::Yes {
            edit.removed_labels.push(key.clone());
            edit.removed_taints.extend(taint.clone());
        }
        if is_added == Truth::Yes {
            edit.labels.insert(key.clone(), value.clone());
            edit.taints.extend(taint.map(|taint| PlannedNodeTaint { taint, is_sensitive: false }));
        }
    }
}

/// None if a part is unknown until apply.
fn as_on_node(taint: &PlannedTaint) -> Option<Taint> {
    let effect = match taint.evicts() {
        Truth::Yes => "NoExecute",
        Truth::No => "NoSchedule",
        Truth::Maybe => return None,
    };
    Some(Taint { key: taint.key.clone()?, value: taint.value.clone()?, effect: effect.to_owned() })
}
