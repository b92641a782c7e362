//! Finds the profile of a resource type: the user's, a built-in one, or a guess from its name.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Table;

use super::profile::{ClusterProfile, PoolProfile, ProfileFile};
use crate::text;

/// Each file is named after the prefix of its resource types, and parsed only when a plan has one.
const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/providers.rs"));
const FORMAT: u32 = 1;

/// Everything that is known of one resource type.
#[derive(Debug, Default)]
pub struct TypeProfile {
    pub cluster: Option<ClusterProfile>,
    /// The resource itself as a pool, or the pools that a cluster resource declares.
    pub pools: Vec<PoolProfile>,
}

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error("{}", .0.message())]
    Toml(#[from] toml::de::Error),
    #[error("this poolguard reads profile format {FORMAT}")]
    Format(Range<usize>),
    #[error("{cause}")]
    Like { cause: LikeError, span: Option<Range<usize>> },
}

#[derive(Debug, thiserror::Error)]
pub enum LikeError {
    #[error("there is no {section} profile `{name}` to start from; `poolguard rules` lists them")]
    Missing { section: &'static str, name: String },
    #[error("{}", .0.message())]
    Merged(#[from] toml::de::Error),
}

impl ProfileError {
    pub fn span(&self) -> Option<Range<usize>> {
        match self {
            ProfileError::Toml(error) => error.span(),
            ProfileError::Format(span) => Some(span.clone()),
            ProfileError::Like { span, .. } => span.clone(),
        }
    }
}

/// Profile tables by section and name, with `like` not yet followed.
type Tables = HashMap<(&'static str, String), Table>;

#[derive(Default)]
pub struct Catalog {
    custom: Tables,
    built_in: RefCell<HashMap<&'static str, Rc<Tables>>>,
    resolved: RefCell<HashMap<String, Rc<TypeProfile>>>,
}

impl Catalog {
    /// Adds a user's profile. Its types take the place of built-in ones of the same name.
    pub fn add(&mut self, text: &str) -> Result<(), ProfileError> {
        let file: ProfileFile = toml::from_str(text)?;
        if *file.format.get_ref() != FORMAT {
            return Err(ProfileError::Format(file.format.span()));
        }
        self.custom.extend(tables(text)?);
        self.resolved.take();
        let pools = file.pool.iter().map(|(name, pool)| ("pool", name, &pool.like));
        for (section, name, like) in
            pools.chain(file.cluster.iter().map(|(name, cluster)| ("cluster", name, &cluster.like)))
        {
            let resolved = match section {
                "pool" => self.resolve::<PoolProfile>(section, name).map(drop),
                _ => self.resolve::<ClusterProfile>(section, name).map(drop),
            };
            resolved.map_err(|cause| ProfileError::Like { cause, span: like.as_ref().map(toml::Spanned::span) })?;
        }
        Ok(())
    }

    pub fn profile(&self, kind: &str) -> Rc<TypeProfile> {
        if let Some(known) = self.resolved.borrow().get(kind) {
            return known.clone();
        }
        let profile = Rc::new(self.load(kind));
        self.resolved.borrow_mut().insert(kind.to_owned(), profile.clone());
        profile
    }

    /// Every resource type that has a profile, sorted.
    pub fn covered_types(&self) -> BTreeSet<String> {
        let built_in: Vec<Rc<Tables>> = BUILT_IN.iter().map(|(prefix, _)| self.built_in_for(prefix)).collect();
        let names = built_in.iter().flat_map(|tables| tables.keys()).chain(self.custom.keys());
        names.map(|(_, name)| split_block(name).0.to_owned()).collect()
    }

    fn load(&self, kind: &str) -> TypeProfile {
        const CHECKED: &str = "profiles are checked when added, and built-in ones by a test";
        let built_in = self.built_in_for(kind);
        let keys = built_in.keys().chain(self.custom.keys());
        let names: BTreeSet<(&str, &str)> = keys
            .map(|(section, name)| (*section, name.as_str()))
            .filter(|(_, name)| split_block(name).0 == kind)
            .collect();
        let mut profile = TypeProfile::default();
        for (section, name) in &names {
            if *section == "cluster" {
                profile.cluster = Some(self.resolve("cluster", name).expect(CHECKED));
            } else {
                let block = split_block(name).1.map(str::to_owned);
                profile.pools.push(PoolProfile { block, ..self.resolve("pool", name).expect(CHECKED) });
            }
        }
        if names.is_empty() {
            profile.pools.extend(guess(kind));
        }
        profile
    }

    fn built_in_for(&self, kind: &str) -> Rc<Tables> {
        let prefix = kind.split('_').next().unwrap_or(kind);
        let Some((prefix, text)) = BUILT_IN.iter().find(|(name, _)| *name == prefix) else { return Rc::default() };
        let parse = || Rc::new(tables(text).expect("a test parses every built-in profile"));
        self.built_in.borrow_mut().entry(prefix).or_insert_with(parse).clone()
    }

    fn resolve<T: DeserializeOwned>(&self, section: &'static str, name: &str) -> Result<T, LikeError> {
        let table = self.inherited(section, name, &mut Vec::new())?;
        Ok(table.try_into()?)
    }

    /// A custom table that is `like` its own name starts from the built-in one.
    fn inherited(&self, section: &'static str, name: &str, used_custom: &mut Vec<String>) -> Result<Table, LikeError> {
        let key = (section, name.to_owned());
        let custom = self.custom.get(&key).filter(|_| !used_custom.contains(&key.1)).cloned();
        used_custom.push(name.to_owned());
        let mut own = custom
            .or_else(|| self.built_in_for(name).get(&key).cloned())
            .ok_or_else(|| LikeError::Missing { section, name: name.to_owned() })?;
        let Some(toml::Value::String(like)) = own.remove("like") else { return Ok(own) };
        let mut table = self.inherited(section, &like, used_custom)?;
        table.remove("recorded");
        for (key, value) in own {
            match (table.get_mut(&key), value) {
                (Some(toml::Value::Table(inherited)), toml::Value::Table(own)) => inherited.extend(own),
                (_, value) => _ = table.insert(key, value),
            }
        }
        Ok(table)
    }
}

fn tables(text: &str) -> Result<Tables, toml::de::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Sections {
        pool: HashMap<String, Table>,
        cluster: HashMap<String, Table>,
    }
    let sections: Sections = toml::from_str(text)?;
    let pools = sections.pool.into_iter().map(|(name, table)| (("pool", name), table));
    Ok(pools.chain(sections.cluster.into_iter().map(|(name, table)| (("cluster", name), table))).collect())
}

/// `type.block` names the pools that a cluster resource declares in that block.
fn split_block(name: &str) -> (&str, Option<&str>) {
    name.split_once('.').map_or((name, None), |(kind, block)| (kind, Some(block)))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Guess {
    endings: Vec<String>,
    endings_beside_kubernetes: Vec<String>,
    kubernetes_words: Vec<String>,
    other_words: Vec<String>,
    pool: PoolProfile,
}

fn guess(kind: &str) -> Option<PoolProfile> {
    static GUESS: LazyLock<Guess> =
        LazyLock::new(|| toml::from_str(include_str!("../../rules/any-pool.toml")).expect("a test parses it"));
    let mut words: Vec<String> = text::words(kind).collect();
    words.pop_if(|word| word.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok()));
    let name = words.join("_");
    let ends = |endings: &[String]| endings.iter().any(|ending| name.trim_end_matches('s').ends_with(ending));
    let has = |wanted: &[String]| words.iter().any(|word| wanted.contains(word));
    let is_pool = ends(&GUESS.endings) || ends(&GUESS.endings_beside_kubernetes) && has(&GUESS.kubernetes_words);
    (is_pool && !has(&GUESS.other_words)).then(|| PoolProfile { is_guess: true, ..GUESS.pool.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_profile_is_valid_sourced_and_in_its_own_file() {
        for (prefix, text) in BUILT_IN {
            let mut catalog = Catalog::default();
            catalog.add(text).unwrap();
            for (_, name) in tables(text).unwrap().keys() {
                assert!(name.starts_with(&format!("{prefix}_")), "{name} is in {prefix}.toml");
                let profile = catalog.profile(split_block(name).0);
                let mut sources = profile
                    .pools
                    .iter()
                    .map(|pool| &pool.sources)
                    .chain(profile.cluster.iter().map(|cluster| &cluster.sources));
                assert!(sources.all(|sources| !sources.is_empty()), "{name} cites no source");
            }
        }
    }

    #[test]
    fn a_kubernetes_pool_is_known_by_its_name() {
        let pools = "digitalocean_kubernetes_node_pool scaleway_k8s_pool ovh_cloud_project_kube_nodepool oci_containerengine_node_pool \
            alicloud_cs_kubernetes_node_pool ionoscloud_k8s_node_pool vultr_kubernetes_node_pools yandex_kubernetes_node_group \
            ibm_container_vpc_worker_pool openstack_containerinfra_nodegroup_v1 exoscale_sks_nodepool awscc_eks_nodegroup";
        let others = "google_compute_node_group nomad_node_pool opentelekomcloud_cce_node_pool_config_v3 huaweicloud_cce_node_pool_scale \
            google_cloudbuild_worker_pool azurerm_batch_pool aws_cognito_user_pool huaweicloud_modelarts_node_pool \
            azurerm_container_registry_agent_pool";
        for kind in pools.split_whitespace() {
            assert!(guess(kind).is_some(), "{kind}");
        }
        for kind in others.split_whitespace() {
            assert!(guess(kind).is_none(), "{kind}");
        }
    }
}
