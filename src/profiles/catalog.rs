//! Finds the profile of a resource type: the user's, a built-in one, or a guess from its name.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use toml::Table;

use super::attribute::Attribute;
use super::dead_tables::{self, DeadTable};
use super::profile::{AccessProfile, ClusterProfile, NodeLabels, PoolProfile, ProfileFile, TypeProfile};
use super::{guess, inheritance};

/// Each file is named after the prefix of its resource types, and parsed only when a plan has one.
const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/providers.rs"));
const FORMATS: [u32; 2] = [1, 2];
const SECTIONS: [&str; 4] = ["pool", "cluster", "access", "manifest"];

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error("{}", .0.message())]
    Toml(#[from] toml::de::Error),
    #[error("this poolguard reads profile formats 1 and 2")]
    Format(Range<usize>),
    #[error("{cause}")]
    Like { cause: LikeError, span: Range<usize> },
    #[error("this table can match nothing: {}", .0.flaw)]
    Dead(DeadTable),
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
            ProfileError::Format(span) | ProfileError::Like { span, .. } => Some(span.clone()),
            ProfileError::Dead(table) => Some(table.span.clone()),
        }
    }
}

/// Profile tables by section and name, with `like` not yet followed.
type Tables = BTreeMap<(&'static str, String), Table>;

#[derive(Default)]
pub struct Catalog {
    custom: Tables,
    built_in: RefCell<HashMap<&'static str, Rc<Tables>>>,
    resolved: RefCell<HashMap<String, Rc<TypeProfile>>>,
}

impl Catalog {
    /// Adds a user's profile, whose tables take the place of built-in ones of the same name.
    /// Returns those that can match nothing, which only format 1 may have.
    pub fn add(&mut self, text: &str) -> Result<Vec<DeadTable>, ProfileError> {
        let file: ProfileFile = toml::from_str(text)?;
        let format = *file.format.get_ref();
        if !FORMATS.contains(&format) {
            return Err(ProfileError::Format(file.format.span()));
        }
        let own = tables(text)?;
        self.custom.extend(own.clone());
        self.resolved.take();
        let mut dead = Vec::new();
        for (name, written) in &file.pool {
            let span = written.like.as_ref().map_or(name.span(), toml::Spanned::span);
            let pool = self.pool(name.get_ref()).map_err(|cause| ProfileError::Like { cause, span })?;
            let kind = type_of(name.get_ref(), &own[&("pool", name.get_ref().clone())]);
            dead.extend(dead_tables::of_pool(kind, &pool, format).map(|flaw| DeadTable { flaw, span: name.span() }));
        }
        for (name, written) in &file.cluster {
            let span = written.like.as_ref().map_or(name.span(), toml::Spanned::span);
            self.resolve::<ClusterProfile>("cluster", name.get_ref())
                .map_err(|cause| ProfileError::Like { cause, span })?;
            dead.extend(dead_tables::of_cluster(name.get_ref()).map(|flaw| DeadTable { flaw, span: name.span() }));
        }
        for name in file.access.keys() {
            self.resolve::<AccessProfile>("access", name.get_ref())
                .map_err(|cause| ProfileError::Like { cause, span: name.span() })?;
        }
        if format == 1 {
            // A nested block was never found in format 1, and finding it now would change verdicts.
            self.custom.retain(|(_, name), _| !dead.iter().any(|table| table.is_nested_block(name, text)));
            return Ok(dead);
        }
        dead.into_iter().next().map_or(Ok(Vec::new()), |table| Err(ProfileError::Dead(table)))
    }

    pub fn profile(&self, kind: &str) -> Rc<TypeProfile> {
        if let Some(known) = self.resolved.borrow().get(kind) {
            return known.clone();
        }
        let profile = Rc::new(self.load(kind));
        self.resolved.borrow_mut().insert(kind.to_owned(), profile.clone());
        profile
    }

    /// Whether `kind` is a pool, or something that a pool links to.
    pub fn concerns_pools(&self, kind: &str) -> bool {
        let links_to_it = |own: &String| {
            self.profile(own)
                .pools
                .iter()
                .flat_map(PoolProfile::all_links)
                .any(|(_, link)| link.types.iter().any(|other| other == kind))
        };
        !self.profile(kind).pools.is_empty() || self.covered_types().iter().any(links_to_it)
    }

    /// The annotations by which the user's own profiles find a pool's nodes.
    pub fn custom_node_annotations(&self) -> BTreeSet<String> {
        let names = self.custom.keys().filter(|(section, _)| *section == "pool");
        names.filter_map(|(_, name)| self.pool(name).ok()?.nodes.id_annotation).collect()
    }

    /// How each kind of pool marks its nodes, the user's own first.
    pub fn pool_node_labels(&self) -> Vec<NodeLabels> {
        let profiles: Vec<Rc<TypeProfile>> = self.covered_types().iter().map(|kind| self.profile(kind)).collect();
        let mut pools: Vec<&PoolProfile> = profiles.iter().flat_map(|profile| &profile.pools).collect();
        pools.retain(|pool| !pool.single_node);
        pools.sort_by_key(|pool| !pool.is_custom);
        pools.into_iter().map(|pool| pool.nodes.clone()).collect()
    }

    /// Every resource type and Kubernetes kind that has a profile, sorted.
    pub fn covered_types(&self) -> BTreeSet<String> {
        let built_in: Vec<Rc<Tables>> = BUILT_IN.iter().map(|(prefix, _)| self.built_in_for(prefix)).collect();
        let tables = built_in.iter().flat_map(|tables| tables.iter()).chain(&self.custom);
        tables.map(|((_, name), table)| type_of(name, table).to_owned()).collect()
    }

    fn load(&self, kind: &str) -> TypeProfile {
        const CHECKED: &str = "profiles are checked when added, and built-in ones by a test";
        let built_in = self.built_in_for(kind);
        let own = built_in.iter().chain(&self.custom).filter(|((_, name), table)| type_of(name, table) == kind);
        let names: BTreeSet<&(&str, String)> = own.map(|(key, _)| key).collect();
        if names.is_empty() {
            return guess::of(kind);
        }
        let mut profile = TypeProfile::default();
        for (section, name) in names {
            match *section {
                "cluster" => profile.clusters.push(self.resolve(section, name).expect(CHECKED)),
                "access" => profile.access.push(self.resolve(section, name).expect(CHECKED)),
                "manifest" => profile.manifest = Some(self.resolve(section, name).expect(CHECKED)),
                _ => {
                    let is_custom = self.custom.contains_key(&(section, name.clone()));
                    profile.pools.push(PoolProfile { is_custom, ..self.pool(name).expect(CHECKED) });
                }
            }
        }
        profile
    }

    /// `TYPE.BLOCK` names the pools that a cluster resource declares in that block.
    fn pool(&self, name: &str) -> Result<PoolProfile, LikeError> {
        let block = name.split_once('.').map(|(_, block)| Attribute::unchecked(block).path());
        Ok(PoolProfile { block, ..self.resolve("pool", name)? })
    }

    fn built_in_for(&self, kind: &str) -> Rc<Tables> {
        let prefix = inheritance::provider_of(kind);
        let Some((prefix, text)) = BUILT_IN.iter().find(|(name, _)| *name == prefix) else { return Rc::default() };
        let parse = || Rc::new(tables(text).expect("a test parses every built-in profile"));
        self.built_in.borrow_mut().entry(prefix).or_insert_with(parse).clone()
    }

    fn resolve<T: DeserializeOwned>(&self, section: &'static str, name: &str) -> Result<T, LikeError> {
        Ok(self.inherited(section, name, &mut Vec::new())?.try_into()?)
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
        Ok(inheritance::merge((&like, self.inherited(section, &like, used_custom)?), (name, own)))
    }
}

fn tables(text: &str) -> Result<Tables, toml::de::Error> {
    let mut file: Table = text.parse()?;
    let mut tables = Tables::new();
    for section in SECTIONS {
        let named: BTreeMap<String, Table> =
            file.remove(section).map(toml::Value::try_into).transpose()?.unwrap_or_default();
        tables.extend(named.into_iter().map(|(name, table)| ((section, name), table)));
    }
    Ok(tables)
}

/// A table is for the type that it is named after, unless it says otherwise.
fn type_of<'a>(name: &'a str, table: &'a Table) -> &'a str {
    table.get("type").and_then(toml::Value::as_str).unwrap_or(name.split('.').next().unwrap_or(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_profile_is_valid_sourced_and_in_its_own_file() {
        for (prefix, text) in BUILT_IN {
            let mut catalog = Catalog::default();
            assert!(
                catalog.add(text).unwrap_or_else(|error| panic!("{prefix}: {error} at {:?}", error.span())).is_empty()
            );
            for ((_, name), table) in &tables(text).unwrap() {
                let kind = type_of(name, table);
                assert_eq!([name.as_str(), kind].map(inheritance::provider_of), [*prefix; 2], "{name}");
                let profile = catalog.profile(kind);
                let of_pools = profile.pools.iter().map(|pool| &pool.sources);
                let mut sources = of_pools.chain(profile.clusters.iter().map(|cluster| &cluster.sources));
                assert!(sources.all(|sources| !sources.is_empty()), "{name} cites no source");
            }
        }
    }
}
