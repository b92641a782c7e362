//! What surrounds each plan: its root, lock file, sources and configuration. Each is read once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::args::CheckArgs;
use super::discover::Input;
use crate::policy::config::{self, Config, Mistake};
use crate::profiles::{LockError, Versions};
use crate::report::Failure;
use crate::terraform::hcl::{self, Sources, Stage};
use crate::util::input;

pub struct Root {
    pub versions: Rc<Versions>,
    pub sources: Option<Rc<Sources>>,
}

/// Keeps the parsed files of one root at a time, so that a run over many roots needs the memory of the largest.
#[derive(Default)]
pub struct ParsedRoot(Option<Rc<Sources>>);

impl ParsedRoot {
    pub fn switch_to(&mut self, sources: &Rc<Sources>) {
        if let Some(earlier) = self.0.replace(sources.clone()).filter(|earlier| !Rc::ptr_eq(earlier, sources)) {
            earlier.release();
        }
    }
}

pub struct Workspace<'a> {
    args: &'a CheckArgs,
    is_root: HashMap<PathBuf, bool>,
    versions: HashMap<Option<PathBuf>, Option<Rc<Versions>>>,
    sources: BTreeMap<PathBuf, Rc<Sources>>,
    pub parsed: ParsedRoot,
    config_files: HashMap<PathBuf, Option<PathBuf>>,
    configs: BTreeMap<Option<PathBuf>, Option<Rc<Config>>>,
    /// Each is recorded once, however many plans it stops.
    pub failures: Vec<Failure>,
}

impl From<Mistake> for Failure {
    fn from(mistake: Mistake) -> Failure {
        let line =
            mistake.span.as_ref().map(|span| format!("has a mistake in line {}: ", span.line)).unwrap_or_default();
        Failure {
            span: mistake.span,
            ..Failure::new(mistake.file, line + &mistake.message, mistake.suggestion.as_deref())
        }
    }
}

/// For a command that reads no plan: the `named` file, or else the nearest from the current folder.
pub fn nearest_config(named: Option<PathBuf>) -> Result<Config, Failure> {
    let file = named.or_else(|| config::find(Path::new(".")));
    Ok(file.map_or(Ok(Config::default()), |file| Config::load(&file))?)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl<'a> Workspace<'a> {
    pub fn new(args: &'a CheckArgs) -> Workspace<'a> {
        Workspace {
            args,
            is_root: HashMap::new(),
            versions: HashMap::new(),
            sources: BTreeMap::new(),
            parsed: ParsedRoot::default(),
            config_files: HashMap::new(),
            configs: BTreeMap::new(),
            failures: Vec::new(),
        }
    }

    /// The folder that is known to be the plan's root before the plan is read.
    pub fn own_root(&mut self, input: &Input) -> Option<PathBuf> {
        let own = match (input, &self.args.root) {
            (_, Some(_)) => self.unit_folder(input),
            (Input::File { path, .. }, None) => Some(folder_of(path).to_owned()),
            (Input::Stdin, None) => None,
        };
        own.filter(|folder| *self.is_root.entry(folder.clone()).or_insert_with(|| hcl::is_root(folder)))
    }

    /// `ROOT/a/b`, for a plan that was found at `DIR/a/b`.
    fn unit_folder(&self, input: &Input) -> Option<PathBuf> {
        let Input::File { unit, .. } = input else { return None };
        Some(self.args.root.as_ref()?.join(unit)).filter(|folder| !unit.as_os_str().is_empty() && folder.is_dir())
    }

    /// It rests on this plan alone, so that no other plan of the run changes its verdict.
    /// `planned` are the addresses that its configuration must declare.
    pub fn root_folder(&mut self, input: &Input, planned: &[&str]) -> Option<PathBuf> {
        if let Some(own) = self.own_root(input) {
            return Some(own);
        }
        let current = Path::new(".");
        match (self.args.root.clone(), self.unit_folder(input)) {
            (Some(root), Some(unit)) => Some(if self.declares(&root, planned) { root } else { unit }),
            (Some(root), None) => Some(root),
            // Terragrunt keeps a unit's lock file beside no .tf file.
            (None, _) if !hcl::has_sources(current) => {
                (*input == Input::Stdin || current.join(hcl::UNIT_FILE).is_file()).then(|| current.to_owned())
            }
            (None, _) => self.declares(current, planned).then(|| current.to_owned()),
        }
    }

    fn declares(&mut self, folder: &Path, planned: &[&str]) -> bool {
        let sources = self.sources(folder);
        hcl::has_sources(folder) && planned.iter().all(|address| sources.declares(address))
    }

    fn sources(&mut self, folder: &Path) -> Rc<Sources> {
        let data_folder = || std::env::var_os("TF_DATA_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let new = || Rc::new(Sources::new(folder, data_folder()).of_stage(stage(self.args, folder)));
        let sources = self.sources.entry(folder.to_owned()).or_insert_with(new);
        self.parsed.switch_to(sources);
        sources.clone()
    }

    /// None if its lock file cannot be read, or a variable file is not there.
    pub fn root(&mut self, folder: Option<&Path>) -> Option<Root> {
        let read = || {
            let lacking =
                self.args.var_file.iter().find(|file| var_file(file, folder.unwrap_or(Path::new("."))).is_none());
            lacking
                .map_or(Ok(()), |file| {
                    Err(Failure::new(format!("--var-file {}", file.display()), "is not a file", None))
                })
                .and_then(|()| read_versions(folder, &self.args.provider_version))
                .map(Rc::new)
                .map_err(|failure| self.failures.push(failure))
                .ok()
        };
        let versions = self.versions.entry(folder.map(PathBuf::from)).or_insert_with(read).clone()?;
        Some(Root { versions, sources: folder.map(|folder| self.sources(folder)) })
    }

    fn config_file(&mut self, input: &Input) -> Option<PathBuf> {
        let (own_root, unit) = (self.own_root(input), self.unit_folder(input));
        let mut find =
            |folder: &Path| self.config_files.entry(folder.to_owned()).or_insert_with(|| config::find(folder)).clone();
        let by_plan = input.path().and_then(|path| find(folder_of(path)));
        match (&self.args.root, own_root) {
            (Some(root), _) => find(unit.as_ref().unwrap_or(root)).or(by_plan),
            (None, Some(_)) => by_plan,
            (None, None) => {
                // A file above the current folder too is the current folder's, unless that has a nearer one.
                let is_shared = |file: &PathBuf| {
                    std::fs::canonicalize(".").is_ok_and(|current| current.starts_with(folder_of(file)))
                };
                by_plan.filter(|file| !is_shared(file)).or_else(|| find(Path::new(".")))
            }
        }
    }

    /// The file that a check of this plan reads, or else the first place in which it would find one.
    pub fn settings_file(&mut self, input: &Input) -> PathBuf {
        let found = self.args.config.clone().or_else(|| self.config_file(input));
        let root = self.args.root.clone().or_else(|| self.own_root(input));
        found.unwrap_or_else(|| root.unwrap_or(PathBuf::from(".")).join(input::CONFIG_FILE))
    }

    /// None if it has a mistake.
    pub fn config(&mut self, input: &Input) -> Option<Rc<Config>> {
        let file = self.args.config.clone().or_else(|| self.config_file(input)).filter(|_| !self.args.is_config_new);
        let load = || {
            file.as_deref()
                .map_or(Ok(Config::default()), Config::load)
                .map(Rc::new)
                .map_err(|mistake| self.failures.push(mistake.into()))
                .ok()
        };
        self.configs.entry(file.clone()).or_insert_with(load).clone()
    }

    /// The node annotations that the profiles of this run's configuration files name.
    pub fn node_annotations(&self) -> BTreeSet<String> {
        self.configs.values().flatten().flat_map(|config| config.catalog.custom_node_annotations()).collect()
    }

    /// The configuration files and profiles that were read, or tried.
    pub fn settings_files(&self) -> impl Iterator<Item = PathBuf> {
        let loaded = self.configs.values().flatten().flat_map(|config| &config.profile_files);
        self.configs.keys().flatten().chain(loaded).cloned()
    }

    pub fn into_failures(mut self) -> Vec<Failure> {
        for sources in self.sources.values() {
            self.failures
                .extend(sources.refused.borrow().iter().map(|(file, cause)| Failure::new(file.display(), cause, None)));
        }
        self.failures
    }
}

fn stage(args: &CheckArgs, root: &Path) -> Stage {
    let from_environment = || std::env::var("TF_WORKSPACE").ok().filter(|name| !name.is_empty());
    Stage {
        var_files: args.var_file.iter().filter_map(|file| var_file(file, root)).collect(),
        workspace: args.workspace.clone().or_else(from_environment),
    }
}

/// From the current folder, or else from the root, as `terraform -chdir` takes it.
fn var_file(named: &Path, root: &Path) -> Option<PathBuf> {
    [named.to_owned(), root.join(named)].into_iter().find(|file| file.is_file())?.canonicalize().ok()
}

pub fn read_versions(folder: Option<&Path>, named: &[(String, semver::Version)]) -> Result<Versions, Failure> {
    if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
        return Err(Failure::new(format!("--root {}", folder.display()), "is not a folder", None));
    }
    let lock = folder.map(|folder| folder.join(hcl::LOCK_FILE)).filter(|lock| lock.is_file());
    let text =
        lock.as_ref().map_or(Ok(String::new()), |lock| input::read_text(lock, input::SOURCE)).map_err(LockError::from);
    let versions = text.and_then(|text| Versions::new(named, &text));
    versions
        .map_err(|cause| Failure::new(lock.unwrap_or_default().display(), cause, Some("terraform init writes it anew")))
}
