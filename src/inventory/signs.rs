//! Signs in the plan that a pool's nodes hold data.

use super::reader::Reader;
use super::{Label, PlannedTaint, Pool};
use crate::profiles::signs::SIGNS;
use crate::profiles::{AttributeOwner, Setting, Truth};
use crate::terraform::plan::{Path, Resource, Value};
use crate::util::text;

pub(super) const HELM_RELEASES: [&str; 2] = ["helm_release", "rancher2_app_v2"];

#[derive(Clone, Debug)]
pub struct Sign {
    pub kind: SignKind,
    pub path: Option<Path>,
    /// The storage system that it names, as `rules/signs.toml` spells it.
    pub system: Option<String>,
}

#[derive(Clone, Debug)]
pub enum SignKind {
    Label {
        key: String,
        value: Value,
    },
    /// One in a map that is sensitive as a whole.
    HiddenLabel,
    Taint(PlannedTaint),
    Name(Value),
    LocalDisks(Setting),
    /// The address of a storage system's Helm release.
    Release(String),
}

/// The signs on the pool as it is before the change.
pub(super) fn of_pool(pool: &Pool<'_>, old: &Reader<'_, '_>) -> Vec<Sign> {
    let names = &pool.profile.attributes;
    let mut signs = Vec::new();
    // A cluster's name says nothing of what one of its machines holds.
    let is_own = |tag: &&Label| !tag.key.to_lowercase().contains("cluster") && !tag.value.same_as(pool.old_name());
    let tags = pool.machine.iter().flat_map(|machine| &machine.tags).filter(is_own);
    for Label { key, value, path } in pool.old.labels.iter().chain(tags) {
        signs.extend(pair(key, &value.exposed_text().unwrap_or_default(), || match path {
            Some(path) => (SignKind::Label { key: key.clone(), value: value.clone() }, Some(path.clone())),
            None => (SignKind::HiddenLabel, None),
        }));
    }
    for taint in &pool.old.taints {
        let [key, value] = [&taint.key, &taint.value].map(|part| part.as_deref().unwrap_or_default());
        signs.extend(pair(key, value, || (SignKind::Taint(taint.clone()), Some(taint.path.clone()))));
    }
    if let Some((path, name)) = names.name.pick(old.object).map(|attribute| old.find(attribute)) {
        signs.extend(pair(&name.exposed_text().unwrap_or_default(), "", || (SignKind::Name(name.clone()), Some(path))));
    }
    let scope = pool.scope().as_it_is();
    let local_disks = pool.profile.local_disks.iter().filter(|condition| condition.holds(&scope) == Truth::Yes);
    signs.extend(local_disks.filter_map(|condition| condition.setting(&scope)).map(|setting| Sign {
        path: (setting.owner == AttributeOwner::Own).then(|| pool.base.join(&setting.path)),
        kind: SignKind::LocalDisks(setting),
        system: None,
    }));
    signs
}

/// A storage system that is already installed uses every node by default, label or not.
pub(super) fn of_release(release: &Resource) -> Option<Sign> {
    let texts = ["chart", "chart_name", "name"]
        .map(|key| release.before.at(&Path::key(key)).exposed_text().unwrap_or_default());
    let system =
        texts.iter().flat_map(|text| affirmed_words(text)).find(|word| SIGNS.storage_systems.contains(word))?;
    Some(Sign { kind: SignKind::Release(release.address.clone()), path: None, system: Some(system) })
}

pub(super) fn names_data(name: &str) -> bool {
    pair(name, "", || (SignKind::HiddenLabel, None)).is_some()
}

fn pair(key: &str, value: &str, found: impl FnOnce() -> (SignKind, Option<Path>)) -> Option<Sign> {
    let facts = &*SIGNS;
    let words: Vec<String> = [key, value].into_iter().flat_map(affirmed_words).collect();
    let system = words.iter().find(|word| facts.storage_systems.contains(word)).cloned();
    let names_data = system.is_some() || words.iter().any(|word| facts.data_words.contains(word));
    let (kind, path) = (names_data && !facts.denials.contains(&value.to_lowercase())).then(found)?;
    Some(Sign { kind, path, system })
}

/// The words of `text` that no negation precedes, without a number at their end: `kafka01` is `kafka`.
fn affirmed_words(text: &str) -> Vec<String> {
    let words: Vec<String> = text::words(text).collect();
    let is_negated = |position: usize| position > 0 && SIGNS.negations.contains(&words[position - 1]);
    let affirmed = words.iter().enumerate().filter(|(position, _)| !is_negated(*position));
    affirmed.map(|(_, word)| word.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    fn is_sign(label: &str) -> bool {
        let (key, value) = label.split_once('=').unwrap_or((label, ""));
        super::pair(key, value, || (super::SignKind::HiddenLabel, None)).is_some()
    }

    #[test]
    fn a_sign_is_a_whole_word_that_nothing_denies() {
        for label in [
            "openebs.io/engine=mayastor",
            "role=storage-node",
            "Kafka01",
            "workload=postgres",
            "px/enabled=true",
            "no-spot-ceph",
        ] {
            assert!(is_sign(label), "{label}");
        }
        for label in [
            "brooklyn-stateless",
            "stateful=false",
            "non-stateful",
            "portworx.io/node-type=storageless",
            "px/enabled=False",
            "team=feedback",
        ] {
            assert!(!is_sign(label), "{label}");
        }
    }
}
