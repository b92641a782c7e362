//! Finds things by the cluster that they are in, though thousands of clusters may share a name.

use std::collections::HashMap;

use super::ClusterRef;

/// A cluster's name, and the value, if it is known, of one thing that tells it from its namesakes.
type ClusterKeyPart = (String, usize, Option<String>);

pub struct ByCluster<T> {
    entries: Vec<(ClusterRef, T)>,
    positions: HashMap<ClusterKeyPart, Vec<usize>>,
    by_name: HashMap<String, Vec<usize>>,
}

impl<T> FromIterator<(ClusterRef, T)> for ByCluster<T> {
    fn from_iter<I: IntoIterator<Item = (ClusterRef, T)>>(entries: I) -> ByCluster<T> {
        let mut all =
            ByCluster { entries: Vec::from_iter(entries), positions: HashMap::new(), by_name: HashMap::new() };
        let parts = all.entries.iter().map(|(cluster, _)| cluster.distinctions().len()).max().unwrap_or(0);
        for (position, (cluster, _)) in all.entries.iter().enumerate() {
            let (name, mut values) = (cluster.short().to_lowercase(), cluster.distinctions());
            values.resize(parts, None);
            for (part, value) in values.into_iter().enumerate() {
                all.positions.entry((name.clone(), part, value)).or_default().push(position);
            }
            all.by_name.entry(name).or_default().push(position);
        }
        all
    }
}

impl<T> ByCluster<T> {
    pub fn in_cluster<'s>(&'s self, wanted: &'s ClusterRef) -> impl Iterator<Item = &'s T> {
        let name = wanted.short().to_lowercase();
        let with = |part, value| self.positions.get(&(name.clone(), part, value)).map_or(&[][..], Vec::as_slice);
        let known = wanted.distinctions().into_iter().enumerate().filter(|(_, value)| value.is_some());
        let narrowed = known
            .map(|(part, value)| [with(part, value), with(part, None)])
            .filter(|[same, open]| same.len() + open.len() > 0);
        let namesakes = [self.by_name.get(&name).map_or(&[][..], Vec::as_slice), &[]];
        let fewest = narrowed.min_by_key(|[same, open]| same.len() + open.len()).unwrap_or(namesakes);
        let entries = fewest.into_iter().flatten().map(|position| &self.entries[*position]);
        entries.filter(|(cluster, _)| cluster.is_same(wanted)).map(|(_, item)| item)
    }
}
