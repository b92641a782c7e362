//! Finds and reads variable files. Every path that it returns is absolute.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::evaluation::{Evaluation, ModuleInstance};
use super::file::FileOwner;
use super::module::files_in;
use super::traced::{PlaceRole, Traced};
use crate::util::paths::repository_of;
use crate::util::text;

/// How far below the root or the top of the repository, and how many, files are tried.
const DEEPEST: usize = 6;
const MOST_FILES: usize = 200;
const MOST_ENTRIES: usize = 20_000;
const OTHER_PURPOSES: [&str; 7] = ["example", "examples", "sample", "template", "tests", "backend", "backends"];

/// A file with one of these names serves every stage.
const COMMON_NAMES: [&str; 6] = ["common", "shared", "base", "global", "default", "defaults"];

pub type Assignments = HashMap<String, Traced>;

/// Those that Terraform reads by itself, in its order. The last wins.
pub fn automatic(folder: &Path) -> Vec<PathBuf> {
    let by_ending = files_in(folder, |name| name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json"));
    [vec![folder.join("terraform.tfvars"), folder.join("terraform.tfvars.json")], by_ending].concat()
}

/// Those of a root that are read only when `-var-file` names them.
pub fn below(root: &Path) -> Vec<PathBuf> {
    let automatic = Vec::from_iter(automatic(root).into_iter().filter_map(|file| std::fs::canonicalize(file).ok()));
    search(root, DEEPEST).filter(|file| !automatic.contains(file)).take(MOST_FILES).collect()
}

/// Those in the folders of the root's repository that belong to no root.
pub fn outside(root: &Path) -> Vec<PathBuf> {
    let Some((top, root)) = repository_of(root).zip(std::fs::canonicalize(root).ok()) else { return Vec::new() };
    let is_free = |file: &PathBuf| !file.starts_with(&root) && !file.parent().is_some_and(super::has_sources);
    search(&top, DEEPEST).filter(is_free).take(MOST_FILES).collect()
}

/// Where other stages would have theirs: beside `file`, or under its name in another folder.
pub fn like(file: &Path, root: &Path) -> Vec<PathBuf> {
    let Some(folder) = file.parent().filter(|folder| !super::has_sources(folder)) else { return Vec::new() };
    let is_like = |other: &PathBuf| other.parent() == Some(folder) || other.file_name() == file.file_name();
    search(folder.parent().unwrap_or(folder), 2).chain(outside(root)).filter(is_like).take(MOST_FILES).collect()
}

fn search(top: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let is_open = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_other_root = || entry.file_type().is_dir() && super::has_sources(entry.path());
        entry.depth() == 0 || !name.starts_with('.') && name != "node_modules" && !is_other_root()
    };
    let is_wanted = |path: &PathBuf| {
        [".tfvars", ".tfvars.json"].iter().any(|ending| path.to_string_lossy().ends_with(ending)) && path.is_file()
    };
    let entries = WalkDir::new(top).max_depth(depth).sort_by_file_name().into_iter().filter_entry(is_open).flatten();
    entries
        .take(MOST_ENTRIES)
        .map(DirEntry::into_path)
        .filter(is_wanted)
        .filter_map(|file| std::fs::canonicalize(file).ok())
}

/// With its folder, since that may be all that tells it from another stage's.
pub fn short_name(file: &Path) -> String {
    let folder = file.parent().filter(|folder| !super::has_sources(folder)).and_then(Path::file_name);
    let names = folder.into_iter().chain(file.file_name()).map(|name| name.to_string_lossy());
    names.collect::<Vec<_>>().join("/")
}

/// Its name up to the first dot, so that `prod.secrets.tfvars` goes with `prod.tfvars`.
pub fn stem(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().split('.').next().unwrap_or_default().to_owned()
}

pub fn is_common(file: &Path) -> bool {
    COMMON_NAMES.contains(&stem(file).as_str())
}

/// An example, or the settings of a backend, which may share the ending.
pub fn is_of_no_stage(file: &Path) -> bool {
    text::words(&short_name(file)).any(|word| OTHER_PURPOSES.contains(&word.as_str()))
}

pub fn read(path: &Path, evaluation: &Evaluation, root: &ModuleInstance) -> Assignments {
    let Some(file) = evaluation.file(path, FileOwner::User) else { return Assignments::new() };
    let scope = evaluation.scope(root, &file);
    match &file.json {
        Some(json) => entries(&scope.value(json)),
        None => file
            .body
            .attributes()
            .map(|item| (item.key.to_string(), scope.attribute(item, PlaceRole::Variable)))
            .collect(),
    }
}

pub fn entries(map: &Traced) -> Assignments {
    map.items().into_iter().flatten().filter_map(|(name, value)| Some((name.text()?, value))).collect()
}
