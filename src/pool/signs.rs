//! Signs in the plan that a pool's nodes hold data.

use std::collections::HashSet;

use super::Pool;
use super::reader::Reader;
use crate::provider::storage::STORAGE;
use crate::provider::{Scope, Truth};
use crate::text::{self, HIDDEN};
use crate::tfplan::{Path, Resource, Step, Value};

pub(super) const HELM_RELEASE: &str = "helm_release";

#[derive(Clone, Debug)]
pub struct Sign {
    /// A noun phrase: `the label role="postgres"`.
    pub what: String,
    pub path: Option<Path>,
    pub is_longhorn: bool,
}

/// The signs on the pool as it is before the change.
pub(super) fn of_pool(pool: &Pool<'_>, scope: &Scope<'_>, old: &Reader<'_, '_>) -> Vec<Sign> {
    let names = &pool.profile.attributes;
    let mut signs = Vec::new();
    for (path, labels) in names.labels.0.iter().map(|attribute| old.find(attribute)) {
        let Value::Map(map) = labels.exposed() else { continue };
        for (key, value) in map {
            let shown = if labels.is_sensitive() { HIDDEN.to_owned() } else { format!("{key} = {value}") };
            let path = path.child(Step::Key(key.clone()));
            let path = (!labels.is_sensitive()).then_some(path);
            signs.extend(pair(key, &value.exposed_text().unwrap_or_default(), format!("the label {shown}"), path));
        }
    }
    for taint in old.taints(&names.taints) {
        let [key, value] = [&taint.key, &taint.value].map(|part| part.as_deref().unwrap_or_default());
        signs.extend(pair(key, value, format!("the taint {taint}"), Some(taint.path.clone())));
    }
    if let Some((path, name)) = names.name.pick(old.object).map(|attribute| old.find(attribute)) {
        signs.extend(pair(&name.exposed_text().unwrap_or_default(), "", format!("the name {name}"), Some(path)));
    }
    let scope = scope.as_it_is();
    signs.extend(pool.profile.local_disks.iter().filter(|condition| condition.holds(&scope) == Truth::Yes).map(
        |condition| Sign {
            what: format!("local disks ({})", condition.describe(&scope)),
            path: condition.own_path().map(|path| pool.base.join(&path)),
            is_longhorn: false,
        },
    ));
    // A service may list a taint twice.
    let mut seen = HashSet::new();
    signs.retain(|sign| seen.insert(sign.what.clone()));
    signs
}

/// A storage system that is already installed uses every node by default, label or not.
pub(super) fn of_release(release: &Resource) -> Option<Sign> {
    let texts = ["chart", "name"].map(|key| release.before.at(&Path::key(key)).exposed_text().unwrap_or_default());
    let word =
        texts.iter().flat_map(|text| affirmed_words(text)).find(|word| STORAGE.plan.storage_systems.contains(word))?;
    Some(Sign {
        what: format!("the storage system that {} installs, which may use every node", release.address),
        path: None,
        is_longhorn: word == "longhorn",
    })
}

fn pair(key: &str, value: &str, what: String, path: Option<Path>) -> Option<Sign> {
    let facts = &STORAGE.plan;
    let words: Vec<String> = [key, value].into_iter().flat_map(affirmed_words).collect();
    let names_data = words.iter().any(|word| facts.storage_systems.contains(word) || facts.data_words.contains(word));
    let is_denied = facts.denials.contains(&value.to_lowercase());
    (names_data && !is_denied).then(|| Sign { what, path, is_longhorn: words.iter().any(|word| word == "longhorn") })
}

/// The words of `text` that no negation precedes, without a number at their end: `kafka01` is `kafka`.
fn affirmed_words(text: &str) -> Vec<String> {
    let words: Vec<String> = text::words(text).collect();
    let is_negated = |position: usize| position > 0 && STORAGE.plan.negations.contains(&words[position - 1]);
    let affirmed = words.iter().enumerate().filter(|(position, _)| !is_negated(*position));
    affirmed.map(|(_, word)| word.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    fn is_sign(label: &str) -> bool {
        let (key, value) = label.split_once('=').unwrap_or((label, ""));
        super::pair(key, value, String::new(), None).is_some()
    }

    #[test]
    fn a_sign_is_a_whole_word_that_nothing_denies() {
        for label in [
            "node.longhorn.io/create-default-disk=config",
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
