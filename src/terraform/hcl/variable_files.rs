//! Finds and reads variable files. Every path that it returns is absolute.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::evaluation::{Evaluation, ModuleInstance};
use super::file::FileOwner;
use super::module::files_in;
use super::stage::repository_of;
use super::traced::{PlaceRole, Traced};
use crate::util::text;

/// How far below the root and below the top of the repository, and how many, files are tried.
const DEEPEST_IN_ROOT: usize = 3;
const DEEPEST_IN_REPOSITORY: usize = 5;
const MOST_FILES: usize = 200;
const MOST_ENTRIES: usize = 20_000;
const EXAMPLE_WORDS: [&str; 5] = ["example", "examples", "sample", "template", "tests"];

pub type Assignments = HashMap<String, Traced>;

/// Those that Terraform reads by itself, in its order. The last wins.
pub fn automatic(folder: &Path) -> Vec<PathBuf> {
    let by_ending = files_in(folder, |name| name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json"));
    [vec![folder.join("terraform.tfvars"), folder.join("terraform.tfvars.json")], by_ending].concat()
}

/// Those of a root that are read only when `-var-file` names them.
pub fn below(root: &Path) -> Vec<PathBuf> {
    let automatic = Vec::from_iter(automatic(root).into_iter().filter_map(|file| std::fs::canonicalize(file).ok()));
    search(root, DEEPEST_IN_ROOT).filter(|file| !automatic.contains(file)).take(MOST_FILES).collect()
}

/// Those in the folders of the root's repository that belong to no root.
pub fn outside(root: &Path) -> Vec<PathBuf> {
    let Some((top, root)) = repository_of(root).zip(std::fs::canonicalize(root).ok()) else { return Vec::new() };
    let is_free = |file: &PathBuf| !file.starts_with(&root) && !file.parent().is_some_and(super::has_sources);
    search(&top, DEEPEST_IN_REPOSITORY).filter(is_free).take(MOST_FILES).collect()
}

/// Where other stages would have theirs: beside `file`, or under its name in a folder beside its own.
pub fn like(file: &Path) -> Vec<PathBuf> {
    let Some(folder) = file.parent().filter(|folder| !super::has_sources(folder)) else { return Vec::new() };
    let is_like = |other: &PathBuf| other.parent() == Some(folder) || other.file_name() == file.file_name();
    search(folder.parent().unwrap_or(folder), 2).filter(is_like).take(MOST_FILES).collect()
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

pub fn is_example(file: &Path) -> bool {
    text::words(&short_name(file)).any(|word| EXAMPLE_WORDS.contains(&word.as_str()))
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
