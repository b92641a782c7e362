//! Settings and waivers, from `.poolguard.toml`.

pub mod edit;
mod file;
mod mistake;
mod pattern;
mod waivers;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub use file::parse_fingerprint;
use file::{ConfigFile, PoolEntry};
pub use mistake::Mistake;
use pattern::Patterns;
pub use waivers::{Bounds, Excess, Waiver, Waivers};

use crate::inventory::NodeSetting;
use crate::profiles::{Catalog, ProfileError, TableFlaw};
use crate::rules::Rule;
use crate::rules::{FailOn, Level};
use crate::util::input::{self, CONFIG_FILE};
use crate::util::span::{Lines, Span};

#[derive(Default)]
pub struct Config {
    /// Absolute; empty where there is no file.
    pub file: PathBuf,
    pub fail_on: Option<FailOn>,
    pub catalog: Catalog,
    pub levels: BTreeMap<Rule, Level>,
    pub network_drivers: Vec<String>,
    pub waivers: Waivers,
    pub profile_files: Vec<PathBuf>,
    pub idle_tables: Vec<IdleTable>,
    pub pools: Vec<PoolSetting>,
    pool_addresses: Patterns,
    pub audit_ignore: Vec<String>,
    audit_ignore_patterns: Patterns,
}

/// A table of a format 1 profile that can match nothing.
pub struct IdleTable {
    pub name: String,
    pub flaw: TableFlaw,
    pub span: Span,
}

/// One `[[pool]]`.
pub struct PoolSetting {
    pub address: String,
    pub stateful: Option<bool>,
    pub node: Option<bool>,
    pub control_plane: Option<bool>,
    pub span: Span,
}

/// The nearest configuration file, from `folder` upward.
pub fn find(folder: &Path) -> Option<PathBuf> {
    let folder = fs::canonicalize(folder).ok()?;
    folder.ancestors().map(|folder| folder.join(CONFIG_FILE)).find(|file| file.is_symlink() || file.exists())
}

impl Config {
    pub fn load(path: &Path) -> Result<Config, Mistake> {
        let text = read(path)?;
        let file: ConfigFile =
            toml::from_str(&text).map_err(|error| Mistake::new(path, &text, error.message(), error.span()))?;
        let mut catalog = Catalog::default();
        let (mut profile_files, mut idle_tables) = (Vec::new(), Vec::new());
        for profile in &file.profiles {
            let profile_path = path.with_file_name(profile.get_ref());
            let profile_text = read(&profile_path).map_err(|unread| {
                Mistake::new(path, &text, &format!("the profile {}", unread.message), Some(profile.span()))
            })?;
            let dead = catalog.add(&profile_text).map_err(|error: ProfileError| {
                Mistake::new(&profile_path, &profile_text, &error.to_string(), error.span())
            })?;
            let lines = Lines::new(&profile_path, profile_text.clone());
            idle_tables.extend(dead.into_iter().map(|table| IdleTable {
                name: profile_text[table.span.clone()].to_owned(),
                flaw: table.flaw,
                span: lines.span(table.span, "this table"),
            }));
            profile_files.push(profile_path);
        }
        let too_many = |_| Mistake::new(path, &text, "has more addresses than poolguard can search", None);
        let lines = Lines::new(path, text.clone());
        let says_nothing = |entry: &PoolEntry| entry.stateful.or(entry.node).or(entry.control_plane).is_none();
        if let Some(entry) = file.pool.iter().find(|entry| says_nothing(entry.get_ref())) {
            return Err(Mistake::new(
                path,
                &text,
                "a [[pool]] needs stateful, node or control-plane",
                Some(entry.span()),
            ));
        }
        let setting = |entry: toml::Spanned<PoolEntry>| PoolSetting {
            span: lines.span(entry.span(), "this entry"),
            stateful: entry.get_ref().stateful,
            node: entry.get_ref().node,
            control_plane: entry.get_ref().control_plane,
            address: entry.into_inner().address.0,
        };
        let pools: Vec<PoolSetting> = file.pool.into_iter().map(setting).collect();
        Ok(Config {
            file: fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()),
            fail_on: file.fail_on,
            catalog,
            levels: file.rules,
            network_drivers: file.network_drivers.into_iter().map(|driver| driver.0).collect(),
            pool_addresses: Patterns::new(pools.iter().map(|pool| pool.address.as_str())).map_err(too_many)?,
            audit_ignore_patterns: Patterns::new(file.audit_ignore.iter().map(|name| name.0.as_str()))
                .map_err(too_many)?,
            audit_ignore: file.audit_ignore.into_iter().map(|name| name.0).collect(),
            pools,
            waivers: Waivers::new(file.waiver, path, &lines).map_err(too_many)?,
            profile_files,
            idle_tables,
        })
    }

    /// The positions of each `[[pool]]` that matches one of a pool's names.
    pub fn pools_matching(&self, names: &[String]) -> Vec<usize> {
        names.iter().flat_map(|name| self.pool_addresses.matching(name)).collect()
    }

    /// The word of the last `[[pool]]` that matches and has one.
    fn last_said<'c, T>(&'c self, names: &[String], said: impl Fn(&'c PoolSetting) -> Option<T>) -> Option<T> {
        let mut positions = self.pools_matching(names);
        positions.sort_unstable();
        positions.into_iter().rev().find_map(|position| said(&self.pools[position]))
    }

    pub fn is_stateful(&self, names: &[String]) -> Option<bool> {
        self.last_said(names, |pool| pool.stateful)
    }

    /// Their positions in `audit_ignore`.
    pub fn audit_ignores_matching(&self, name: &str) -> Vec<usize> {
        self.audit_ignore_patterns.matching(name)
    }

    pub fn node_setting(&self, address: &str) -> NodeSetting<'_> {
        let names = [address.to_owned()];
        NodeSetting {
            is_node: self.last_said(&names, |pool| Some((pool.node?, pool.address.as_str()))),
            is_control_plane: self.last_said(&names, |pool| pool.control_plane),
        }
    }
}

fn read(path: &Path) -> Result<String, Mistake> {
    // One that was found in a plan folder may be a FIFO that nobody writes to.
    if path.ends_with(CONFIG_FILE) && path.exists() && !path.is_file() {
        return Err(Mistake::new(path, "", "is not a regular file", None));
    }
    input::read_text(path, input::SETTINGS).map_err(|error| Mistake::new(path, "", &error.to_string(), None))
}
