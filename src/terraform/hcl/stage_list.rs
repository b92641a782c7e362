//! The stages that a root's files suggest, before there is any plan.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::evaluation::{Evaluation, ModuleInstance};
use super::variable_files::{self, Assignments};
use super::{Sources, Stage, workspace};
use crate::util::text;

/// A file with one of these names serves every stage.
const COMMON_NAMES: [&str; 6] = ["common", "shared", "base", "global", "default", "defaults"];

/// By their names. A root with one stage has the empty name for it.
pub fn stages_of(root: &Path) -> BTreeMap<String, Stage> {
    let evaluation = Evaluation::new(Rc::new(Sources::new(root, None)), Rc::default());
    let Some(module) = evaluation.module_instance(&[]) else { return BTreeMap::new() };
    let files = files_of(root, &evaluation, &module);
    let has_rival = |(file, values): &&(PathBuf, Assignments)| {
        let mut others = files.iter().filter(|(other, _)| other != file);
        !COMMON_NAMES.contains(&stem(file).as_str())
            && others.any(|(_, other)| other.keys().any(|name| values.contains_key(name)))
    };
    let (rivals, common): (Vec<_>, Vec<_>) = files.iter().partition(has_rival);
    let shared = Stage { var_files: common.iter().map(|(file, _)| file.clone()).collect(), workspace: None };
    let mut stages: BTreeMap<String, Stage> = BTreeMap::new();
    for (file, _) in &rivals {
        let is_told_by_folder = rivals.iter().any(|(other, _)| other != file && other.file_name() == file.file_name());
        let name = stem(file.parent().filter(|_| is_told_by_folder).unwrap_or(file));
        stages.entry(name).or_insert_with(|| shared.clone()).var_files.push(file.clone());
    }
    if module.module.files.iter().any(|file| file.text().contains(workspace::NAME)) {
        if stages.is_empty() {
            let names = evaluation.named_workspaces().into_iter().filter(|name| name != workspace::DEFAULT);
            stages.extend(names.map(|name| (name, shared.clone())));
        }
        stages.iter_mut().for_each(|(name, stage)| stage.workspace = Some(name.clone()));
    }
    if stages.is_empty() { BTreeMap::from([(String::new(), shared)]) } else { stages }
}

/// Files outside the root count only if it cannot be planned without one.
fn files_of(root: &Path, evaluation: &Evaluation, module: &ModuleInstance) -> Vec<(PathBuf, Assignments)> {
    let is_declared = |name: &String| !module.module.all(&["variable", name]).is_empty();
    let read = |files: Vec<PathBuf>| {
        let real = files.into_iter().filter(|file| !variable_files::is_example(file));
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
        return inside;
    }
    let mut outside = read(variable_files::outside(root));
    outside.retain(|(_, values)| values.keys().all(is_declared));
    let names_root = |file: &Path| text::words(&variable_files::short_name(file)).any(|word| word == stem(root));
    if outside.iter().any(|(file, _)| names_root(file)) {
        outside.retain(|(file, _)| names_root(file));
    }
    outside
}

fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split(".tfvars").next().unwrap_or_default().to_owned()
}
