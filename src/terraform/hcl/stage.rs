//! Stages: the deployments of one root, each with a variable file or a workspace of its own.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use super::evaluation::Evaluation;
use super::file::{File, FileOwner};
use super::fit::Fit;
use super::traced::{PlaceRole, Traced};
use super::variable_files::{self, Assignments};
use super::workspace;
use crate::terraform::plan::{Value, is_secret_name};
use crate::util::grouping::distinct;
use crate::util::paths::repository_of;
use crate::util::text;

/// The usual names of a variable that says which stage this is.
const STAGE_VARIABLES: [&str; 6] = ["stage", "env", "environment", "cluster", "cluster_name", "cluster_id"];

/// How the plan was made, as far as the user said.
#[derive(Clone, Default)]
pub struct Stage {
    /// In their order. The last wins.
    pub var_files: Vec<PathBuf>,
    pub workspace: Option<String>,
}

/// The stages that share the root with the plan's.
#[derive(Default)]
pub struct OtherStages {
    files: BTreeMap<PathBuf, Assignments>,
    has_workspaces: bool,
    /// The variables that the plan's own files set. A stage that is not at hand may set them too.
    own_variables: HashSet<String>,
}

impl OtherStages {
    pub fn exist(&self) -> bool {
        self.has_workspaces || !self.files.is_empty()
    }

    /// As a sentence can list them.
    pub fn names(&self) -> Vec<String> {
        let name = |file: &PathBuf| format!("the stage of {}", variable_files::short_name(file));
        self.files.keys().map(name).chain(self.has_workspaces.then(|| "the other workspaces".to_owned())).collect()
    }

    fn set(&self, variable: &str) -> bool {
        self.files.values().any(|file| file.contains_key(variable))
    }
}

impl Evaluation {
    pub fn other_stages(&self) -> &OtherStages {
        self.other_stages.get_or_init(|| self.find_other_stages().unwrap_or_default())
    }

    fn find_other_stages(&self) -> Option<OtherStages> {
        let (root, own) = (self.module_instance(&[])?, self.named_var_files());
        let is_declared = |name: &String| !root.module.all(&["variable", name]).is_empty();
        let differs = |(name, value): (&String, &Traced)| {
            is_declared(name)
                && self.inputs.variables.get(name).is_none_or(|planned| value.fit(planned) == Fit::Differs)
        };
        let own_variables =
            Vec::from_iter(own.iter().flat_map(|file| variable_files::read(file, self, &root).into_keys()));
        // Two files that explain the plan alike are two stages, of which either may be the plan's.
        let is_undecided =
            self.sources.stage.var_files.is_empty() && distinct(&own_variables).len() < own_variables.len();
        let candidates = variable_files::below(self.sources.folder())
            .into_iter()
            .chain(own.iter().flat_map(|file| variable_files::like(file, self.sources.folder())));
        let others =
            candidates.filter(|file| (is_undecided || !own.contains(file)) && !variable_files::is_of_no_stage(file));
        let files = others.map(|file| (variable_files::read(&file, self, &root), file));
        let is_named = self.sources.stage.workspace.as_ref().is_some_and(|name| name != workspace::DEFAULT);
        Some(OtherStages {
            files: files
                .filter(|(values, file)| own.contains(file) || values.iter().any(differs))
                .map(|(values, file)| (file, values))
                .collect(),
            own_variables: HashSet::from_iter(own_variables),
            has_workspaces: is_named || self.selected_workspace().is_some() || self.uses_workspaces(),
        })
    }

    /// Whether another stage may give `value` another value.
    pub fn varies_by_stage(&self, value: &Traced) -> bool {
        let others = self.other_stages();
        value.rests_on(&|place| {
            let is_variable =
                matches!(place.role, PlaceRole::Variable | PlaceRole::Selector) || place.file.json.is_some();
            place.role == PlaceRole::Outside
                || is_variable && (others.set(&place.name) || others.own_variables.contains(&*place.name))
        })
    }

    /// Whether only this stage reads the lines of `file` that give `value`: they are in its own variable file, or in
    /// its workspace's entry of a table.
    pub fn is_of_this_stage(&self, file: &File, value: &Traced) -> bool {
        let own_entry = || {
            let name = self.workspace().filter(|name| *name != workspace::DEFAULT)?;
            let mut trail = value.trail.iter().take_while(|place| !workspace::is_workspace(place));
            trail.find(|place| {
                place.role == PlaceRole::Entry && &*place.name == name && std::ptr::eq(&*place.file, file)
            })
        };
        let (others, is_one_choice) = (self.other_stages(), self.workspace_names_file());
        let is_in_own_file = self.stage_file().is_some_and(|own| own == file.path());
        let is_in_own_entry = value.trail.iter().any(workspace::is_workspace) && own_entry().is_some();
        is_in_own_file && (is_one_choice || !others.has_workspaces)
            || is_in_own_entry && (is_one_choice || others.files.is_empty())
    }

    /// Whether the workspace and the variable file go together. Else one may be a region, and the other an environment.
    fn workspace_names_file(&self) -> bool {
        let names = |file: PathBuf| {
            variable_files::short_name(&file).split(['/', '.']).any(|part| Some(part) == self.workspace())
        };
        self.stage_file().is_some_and(names)
    }

    /// The one named file in whose place other stages have their own. Of two such, each may serve several stages.
    fn stage_file(&self) -> Option<PathBuf> {
        let (root, others) = (self.module_instance(&[])?, self.other_stages());
        let has_counterpart =
            |file: &PathBuf| variable_files::read(file, self, &root).keys().any(|name| others.set(name));
        let mut own = self.named_var_files();
        own.retain(|file| {
            !others.files.contains_key(file)
                && !variable_files::is_common(file)
                && (others.files.is_empty() || has_counterpart(file))
        });
        own.pop().filter(|_| own.is_empty())
    }

    /// An expression that is true in this stage and false in every other, if one is known.
    pub fn stage_condition(&self) -> Option<String> {
        let others = self.other_stages();
        let mut tests = Vec::new();
        if others.has_workspaces {
            let is_certain = |name: &&str| *name != workspace::DEFAULT || self.sources.stage.workspace.is_some();
            tests.push((workspace::NAME.to_owned(), self.workspace().filter(is_certain)?.to_owned()));
        }
        let naming = self.naming_variables();
        for file in others.files.values().filter(|_| !(others.has_workspaces && self.workspace_names_file())) {
            let differs = |(name, own): &&(String, String)| {
                file.get(name).and_then(Traced::text).is_some_and(|other| other != *own)
            };
            let (name, own) = naming.iter().find(differs)?;
            tests.push((format!("var.{name}"), own.clone()));
        }
        let tests = distinct(tests)
            .into_iter()
            .map(|(name, value)| format!("{name} == {}", text::without_templates(&text::quoted(&value))));
        Some(tests.collect::<Vec<_>>().join(" && ")).filter(|condition| !condition.is_empty())
    }

    /// The variables that say which stage this is, with their values, the plainest first. A setting that merely
    /// differs today may be the same tomorrow.
    fn naming_variables(&self) -> Vec<(String, String)> {
        let Some(root) = self.module_instance(&[]) else { return Vec::new() };
        let file_words = Vec::from_iter(
            self.named_var_files()
                .iter()
                .flat_map(|file| Vec::from_iter(text::words(&variable_files::short_name(file)))),
        );
        let ranked = |(name, value): (&String, &Value)| {
            let value = value.public_text().filter(|_| {
                matches!(value, Value::String(_)) && !is_secret_name(name) && !self.is_sensitive(&root, name)
            })?;
            let is_in_file_name = text::words(&value).any(|word| file_words.contains(&word));
            let is_named_so = STAGE_VARIABLES.contains(&name.as_str());
            (is_in_file_name || is_named_so)
                .then(|| ((!is_named_so, !is_in_file_name, value.len()), name.clone(), value))
        };
        let all: BTreeSet<_> = self.inputs.variables.iter().filter_map(ranked).collect();
        all.into_iter().map(|(_, name, value)| (name, value)).collect()
    }

    /// Whether a file serves this root alone, as far as its place tells.
    pub fn is_in_root(&self, file: &File) -> bool {
        std::fs::canonicalize(self.sources.folder()).is_ok_and(|root| file.path().starts_with(root))
    }

    /// True also where the root is in no repository.
    pub fn is_in_repository(&self, file: &File) -> bool {
        let repository = self.sources.repository.get_or_init(|| repository_of(self.sources.folder()));
        file.owner == FileOwner::User && repository.as_ref().is_none_or(|top| file.path().starts_with(top))
    }
}
