//! Finds a repository's roots, the program that plans them, and the roots that need no check.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use walkdir::{DirEntry, WalkDir};

use super::job::{self, Job};
use crate::inventory;
use crate::profiles::Catalog;
use crate::terraform::hcl::{self, Outline, Sources};
use crate::util::input;
use crate::util::paths::relative;

/// What is under one of these is no root, unless its files show that it is.
const LIBRARIES: [&str; 2] = ["modules", "examples"];
/// These may also be the name of a stage.
const TESTS: [&str; 2] = ["test", "tests"];

pub struct Survey {
    pub top: PathBuf,
    /// From the top, with forward slashes.
    pub roots: Vec<String>,
    pub jobs: Vec<Job>,
    pub left_out: Vec<(String, Omission)>,
    pub tool: Tool,
}

/// Why a folder that could be planned is not in the pipeline.
#[derive(Clone, Copy, PartialEq)]
pub enum Omission {
    OddName,
    Example,
    NoUnit,
    NothingToJudge,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Terraform,
    OpenTofu,
    Terragrunt,
}

type Outlines<'f> = BTreeMap<&'f Path, Outline>;

impl Survey {
    /// `top` is absolute, with links resolved.
    pub fn of(top: &Path, catalog: &Catalog) -> Survey {
        let folders = folders(top);
        let with_sources = folders.iter().filter(|folder| hcl::has_sources(folder));
        let outlines: Outlines<'_> =
            with_sources.map(|folder| (folder.as_path(), Sources::new(folder, None).outline())).collect();
        let units = units(top, &folders);
        let has_units = units.iter().any(|(_, omission)| omission.is_none());
        let mut found = plain_roots(top, &outlines, catalog);
        found.retain(|(root, _)| !root.join(hcl::UNIT_FILE).is_file() && (!has_units || outlines[root].is_configured));
        found.iter_mut().filter(|_| has_units).for_each(|(_, omission)| _ = omission.get_or_insert(Omission::NoUnit));
        found.extend(units);

        let mut survey = Survey {
            top: top.to_owned(),
            roots: Vec::new(),
            jobs: Vec::new(),
            left_out: Vec::new(),
            tool: Tool::Terraform,
        };
        for (root, omission) in found {
            let name = relative(root, top);
            let jobs = if has_units || omission.is_some() { Vec::new() } else { job::of_root(root, &name) };
            let is_plain = job::is_plain(&name) && jobs.iter().all(Job::is_plain);
            match omission.or((!is_plain).then_some(Omission::OddName)) {
                Some(omission) => survey.left_out.push((name, omission)),
                None => {
                    survey.roots.push(name);
                    survey.jobs.extend(jobs);
                }
            }
        }
        if has_units {
            survey.tool = Tool::Terragrunt;
        } else if survey.roots.iter().any(|root| is_for_opentofu(&top.join(root))) {
            survey.tool = Tool::OpenTofu;
        }
        survey
    }

    /// None if the file is not there, or is not understood.
    pub fn read_yaml<T: DeserializeOwned>(&self, file: &str) -> Option<T> {
        serde_saphyr::from_str(&input::read_text(&self.top.join(file), input::SOURCE).ok()?).ok()
    }
}

fn folders(top: &Path) -> Vec<PathBuf> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || entry.file_type().is_dir() && !name.starts_with('.') && name != "node_modules"
    };
    WalkDir::new(top)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_searched)
        .flatten()
        .map(DirEntry::into_path)
        .collect()
}

fn is_under(names: &[&str], folder: &Path, top: &Path) -> bool {
    folder.strip_prefix(top).is_ok_and(|inside| inside.iter().any(|name| names.iter().any(|own| name == *own)))
}

/// A `terragrunt.hcl` above other units only holds what they share.
fn units<'f>(top: &Path, folders: &'f [PathBuf]) -> Vec<(&'f Path, Option<Omission>)> {
    let all =
        Vec::from_iter(folders.iter().map(PathBuf::as_path).filter(|folder| folder.join(hcl::UNIT_FILE).is_file()));
    let above: HashSet<&Path> = all.iter().flat_map(|unit| unit.ancestors().skip(1)).collect();
    let units = all.iter().filter(|unit| !above.contains(*unit));
    units.map(|unit| (*unit, is_under(&LIBRARIES, unit, top).then_some(Omission::Example))).collect()
}

fn plain_roots<'f>(top: &Path, outlines: &Outlines<'f>, catalog: &Catalog) -> Vec<(&'f Path, Option<Omission>)> {
    let called: HashSet<&Path> = outlines.values().flat_map(|outline| &outline.called).map(PathBuf::as_path).collect();
    let judged = |(folder, outline): (&&'f Path, &Outline)| {
        let is_proven = outline.is_configured && folder.join(hcl::LOCK_FILE).is_file();
        let is_aside = is_under(&LIBRARIES, folder, top) || is_under(&TESTS, folder, top) && !outline.keeps_state;
        let omission = match () {
            _ if !is_proven && (called.contains(folder) || is_aside && !outline.is_configured) => return None,
            _ if !is_proven && is_aside => Some(Omission::Example),
            _ => has_nothing_to_judge(folder, outlines, catalog).then_some(Omission::NothingToJudge),
        };
        Some((*folder, omission))
    };
    outlines.iter().filter_map(judged).collect()
}

/// True only if it declares resources, all of which are at hand, and no rule looks at any.
fn has_nothing_to_judge(root: &Path, outlines: &Outlines<'_>, catalog: &Catalog) -> bool {
    let (mut pending, mut seen, mut has_resources) = (vec![root], HashSet::new(), false);
    while let Some(folder) = pending.pop() {
        let Some(outline) = outlines.get(folder).filter(|outline| !outline.is_partial) else { return false };
        if outline.resource_types.iter().any(|kind| inventory::is_judged(kind, catalog)) {
            return false;
        }
        has_resources |= !outline.resource_types.is_empty();
        pending.extend(outline.called.iter().map(PathBuf::as_path).filter(|called| seen.insert(*called)));
    }
    has_resources
}

fn is_for_opentofu(root: &Path) -> bool {
    let is_own = |entry: std::fs::DirEntry| entry.path().extension().is_some_and(|ending| ending == "tofu");
    let lock = input::read_text(&root.join(hcl::LOCK_FILE), input::SOURCE).unwrap_or_default();
    lock.contains("\"tofu init\"") || std::fs::read_dir(root).into_iter().flatten().flatten().any(is_own)
}
