//! The stages that a root's files suggest, before there is any plan.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::evaluation::{Evaluation, ModuleInstance};
use super::variable_files::{self, Assignments};
use super::{Sources, Stage, workspace};
use crate::util::text;

/// GitHub runs no larger matrix.
const MOST_STAGES: usize = 256;

type ReadFile = (PathBuf, Assignments);

/// The files that go together under one name, such as `prod`.
#[derive(Default)]
struct Choice {
    files: Vec<PathBuf>,
    variables: HashSet<String>,
}

/// By their names. A root with one stage has the empty name for it.
pub fn stages_of(root: &Path) -> BTreeMap<String, Stage> {
    let evaluation = Evaluation::new(Rc::new(Sources::new(root, None)), Rc::default());
    let Some(module) = evaluation.module_instance(&[]) else { return BTreeMap::new() };
    let (files, automatic) = files_of(root, &evaluation, &module);
    let overrides = |(file, values): &ReadFile, others: &[ReadFile]| {
        let mut others = others.iter().filter(|(other, _)| other != file && !variable_files::is_common(other));
        !variable_files::is_common(file) && others.any(|(_, other)| other.keys().any(|name| values.contains_key(name)))
    };
    let (alternatives, mut common): (Vec<_>, Vec<_>) = files.iter().partition(|file| overrides(file, &files));
    // Where no two files are alternatives, a file that overrules `terraform.tfvars` is a second stage.
    let second = Vec::from_iter(common.extract_if(.., |file| alternatives.is_empty() && overrides(file, &automatic)));
    let shared = Stage { var_files: common.iter().map(|(file, _)| file.clone()).collect(), workspace: None };
    let mut stages = combined(choices(&[alternatives, second.clone()].concat()), &shared);
    if !second.is_empty() {
        stages.insert(workspace::DEFAULT.to_owned(), shared.clone());
    }
    if evaluation.uses_workspaces() {
        let names = evaluation.named_workspaces().into_iter().filter(|name| name != workspace::DEFAULT);
        let by_workspace = BTreeMap::from_iter(names.map(|name| (name, shared.clone())));
        if stages.contains_key("") && !by_workspace.is_empty() {
            stages = by_workspace;
        }
        stages
            .iter_mut()
            .for_each(|(name, stage)| stage.workspace = Some(name.clone()).filter(|name| !name.is_empty()));
    }
    stages
}

/// A file goes by its own name, or by its folders if others have that name too.
fn choices(files: &[&ReadFile]) -> BTreeMap<String, Choice> {
    let mut choices: BTreeMap<String, Choice> = BTreeMap::new();
    for (file, values) in files {
        let namesakes = || files.iter().map(|(other, _)| other).filter(|other| other.file_name() == file.file_name());
        let top = file.ancestors().find(|top| namesakes().all(|other| other.starts_with(top)));
        let folders =
            top.and_then(|top| file.parent()?.strip_prefix(top).ok()).filter(|folders| folders.iter().next().is_some());
        let by_folders =
            |folders: &Path| folders.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("-");
        let choice = choices.entry(folders.map_or_else(|| variable_files::stem(file), by_folders)).or_default();
        choice.files.push(file.clone());
        choice.variables.extend(values.keys().cloned());
    }
    choices
}

/// Choices that set the same variables exclude one another. A stage takes one of each such kind, as an
/// environment and a region.
fn combined(choices: BTreeMap<String, Choice>, shared: &Stage) -> BTreeMap<String, Stage> {
    let mut kinds: Vec<Vec<(String, Choice)>> = Vec::new();
    for (name, choice) in choices {
        match kinds
            .iter_mut()
            .find(|kind| kind.iter().any(|(_, other)| !other.variables.is_disjoint(&choice.variables)))
        {
            Some(kind) => kind.push((name, choice)),
            None => kinds.push(vec![(name, choice)]),
        }
    }
    kinds.iter().fold(BTreeMap::from([(String::new(), shared.clone())]), |stages, kind| {
        let pairs = stages.iter().flat_map(|stage| kind.iter().map(move |choice| (stage, choice))).take(MOST_STAGES);
        let joined = |((start, stage), (name, choice)): ((&String, &Stage), &(String, Choice))| {
            let name = if start.is_empty() { name.clone() } else { format!("{start}-{name}") };
            (name, Stage { var_files: [stage.var_files.as_slice(), &choice.files].concat(), workspace: None })
        };
        pairs.map(joined).collect()
    })
}

/// Those that have to be named, and the automatic ones. Files outside the root count only if it cannot be planned without one.
fn files_of(root: &Path, evaluation: &Evaluation, module: &ModuleInstance) -> (Vec<ReadFile>, Vec<ReadFile>) {
    let is_declared = |name: &String| !module.module.all(&["variable", name]).is_empty();
    let read = |files: Vec<PathBuf>| {
        let real = files.into_iter().filter(|file| !variable_files::is_of_no_stage(file));
        let mut files = Vec::from_iter(
            real.map(|file| (variable_files::read(&file, evaluation, module), file))
                .map(|(values, file)| (file, values)),
        );
        files.retain(|(_, values)| values.keys().any(is_declared));
        files
    };
    let (inside, automatic) = (read(variable_files::below(root)), read(variable_files::automatic(root)));
    let is_unset = |name: &String| {
        module.module.attribute(&["variable", name], "default").is_none()
            && !automatic.iter().any(|(_, values)| values.contains_key(name))
    };
    if !inside.is_empty() || !module.module.labels_of("variable").flatten().any(is_unset) {
        return (inside, automatic);
    }
    let mut outside = read(variable_files::outside(root));
    outside.retain(|(_, values)| values.keys().all(is_declared));
    let names_root =
        |file: &Path| text::words(&variable_files::short_name(file)).any(|word| word == variable_files::stem(root));
    if outside.iter().any(|(file, _)| names_root(file)) {
        outside.retain(|(file, _)| names_root(file));
    }
    (outside, automatic)
}
