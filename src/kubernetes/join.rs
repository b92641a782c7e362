//! Makes one set of facts out of those of several lists, files and snapshots.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use super::facts::{Facts, Node, Object, Pod};
use crate::profiles::storage::STORAGE;

impl Facts {
    /// The objects that stand alone in one dump add up to one list.
    pub(super) fn of_single_objects(objects: Vec<Facts>) -> Facts {
        let mut list = Facts::default();
        objects.into_iter().for_each(|object| list.append(object));
        list
    }

    /// They are as old as the oldest part.
    pub fn join(mut parts: Vec<Facts>) -> Facts {
        // A raw dump has every label of a pod, so it comes before a snapshot of it.
        parts.sort_by_key(|part| part.taken_at.map(Reverse));
        let is_one_list_of_pods = parts.iter().filter(|part| !part.pods.is_empty()).count() <= 1;
        let (mut all, mut known_pods, mut first_nodes) = (Facts::default(), HashSet::new(), None);
        for mut part in parts {
            sort_distinct(&mut part.nodes);
            // Two lists of nodes that differ are of two clusters, or of two moments.
            if !part.nodes.is_empty() {
                let first: &Vec<Node> = first_nodes.get_or_insert_with(|| part.nodes.clone());
                part.has_conflict |=
                    first.len() != part.nodes.len() || !first.iter().zip(&part.nodes).all(|(a, b)| are_alike(a, b));
            }
            if !is_one_list_of_pods {
                part.pods.retain(|pod| pod.name.is_empty() || !known_pods.contains(&identity(pod)));
                known_pods.extend(part.pods.iter().map(identity));
            }
            all.append(part);
        }
        all.release_volumes_of_remade_claims();
        all.sort();
        all.has_conflict |= all.objects.windows(2).any(|pair| pair[0].key() == pair[1].key());
        all.forbidden.retain(|resource| !all.listed.contains(resource));
        all
    }

    fn append(&mut self, part: Facts) {
        self.has_conflict |= part.has_conflict;
        self.taken_at = self.taken_at.into_iter().chain(part.taken_at).min();
        self.has_undated_part |= part.has_undated_part;
        self.lacks_claim_owners |= part.lacks_claim_owners;
        self.asked.extend(part.asked);
        self.nodes.extend(part.nodes);
        self.pods.extend(part.pods);
        self.volumes.extend(part.volumes);
        self.claims.extend(part.claims);
        self.budgets.extend(part.budgets);
        self.objects.extend(part.objects);
        self.listed.extend(part.listed);
        self.forbidden.extend(part.forbidden);
    }

    fn sort(&mut self) {
        self.nodes.sort();
        self.nodes.dedup_by(|later, kept| {
            let is_repeat = are_alike(later, kept);
            if is_repeat && kept.host.is_none() {
                std::mem::swap(kept, later);
            }
            is_repeat
        });
        sort_distinct(&mut self.pods);
        sort_distinct(&mut self.volumes);
        sort_distinct(&mut self.claims);
        sort_distinct(&mut self.budgets);
        self.objects.sort_by(|a, b| (a.key(), b.fields.len(), a).cmp(&(b.key(), a.fields.len(), b)));
        self.objects.dedup_by(|later, kept| is_part_of(later, kept));
    }

    /// A claim that was made again is no longer that of the volume it left behind.
    fn release_volumes_of_remade_claims(&mut self) {
        let bound: BTreeSet<_> =
            self.volumes.iter().filter(|volume| !volume.is_released).map(|volume| volume.claim.clone()).collect();
        for volume in self.volumes.iter_mut().filter(|volume| volume.is_released && bound.contains(&volume.claim)) {
            volume.claim = None;
        }
    }
}

/// A snapshot that did not record a node's host kept fewer annotations too, and contradicts no dump by that.
fn are_alike(a: &Node, b: &Node) -> bool {
    let lasting = |node: &Node| Node { host: None, annotations: Default::default(), ..node.clone() };
    match (&a.host, &b.host) {
        (Some(_), Some(_)) => a == b,
        _ => lasting(a) == lasting(b),
    }
}

/// An older snapshot kept fewer of an object's fields, and contradicts no dump by that.
fn is_part_of(part: &Object, whole: &Object) -> bool {
    (part.key(), &part.labels, &part.release, part.is_deleting)
        == (whole.key(), &whole.labels, &whole.release, whole.is_deleting)
        && whole
            .fields
            .iter()
            .all(|(path, value)| part.fields.get(path).map_or(is_later_field(whole, path), |own| own == value))
        && part.fields.keys().all(|path| whole.fields.contains_key(path))
}

fn is_later_field(object: &Object, path: &str) -> bool {
    let kind = STORAGE.kinds.iter().find(|kind| kind.resource == object.resource);
    kind.is_some_and(|kind| kind.later_fields.iter().any(|field| path.starts_with(field)))
}

/// A pod that two files show on different nodes counts on both.
fn identity(pod: &Pod) -> (String, String, Option<String>) {
    (pod.namespace.clone(), pod.name.clone(), pod.node.clone())
}

fn sort_distinct<T: Ord>(items: &mut Vec<T>) {
    items.sort();
    items.dedup();
}
