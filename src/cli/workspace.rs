//! What surrounds each plan: its root, lock file, sources and configuration. Each is read once.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::args::CheckArgs;
use super::discover::Input;
use crate::config::{self, Config, Mistake};
use crate::input;
use crate::provider::{LockError, Versions};
use crate::report::Failure;
use crate::source::{self, Sources};

pub struct Root {
    pub versions: Versions,
    pub sources: Option<RefCell<Sources>>,
}

pub struct Workspace<'a> {
    args: &'a CheckArgs,
    is_root: HashMap<PathBuf, bool>,
    roots: BTreeMap<Option<PathBuf>, Option<Rc<Root>>>,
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

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl<'a> Workspace<'a> {
    pub fn new(args: &'a CheckArgs) -> Workspace<'a> {
        Workspace {
            args,
            is_root: HashMap::new(),
            roots: BTreeMap::new(),
            config_files: HashMap::new(),
            configs: BTreeMap::new(),
            failures: Vec::new(),
        }
    }

    /// With several plans the current folder is nobody's root: its lock file may be another unit's.
    pub fn root_folder(&mut self, input: &Input, is_single: bool) -> Option<PathBuf> {
        let own = match (input, &self.args.root) {
            (Input::File { unit, .. }, Some(root)) if !unit.as_os_str().is_empty() => Some(root.join(unit)),
            (Input::File { path, .. }, None) => Some(folder_of(path).to_owned()),
            _ => None,
        };
        let own = own.filter(|folder| *self.is_root.entry(folder.clone()).or_insert_with(|| source::is_root(folder)));
        own.or_else(|| self.args.root.clone()).or_else(|| is_single.then(|| PathBuf::from(".")))
    }

    pub fn root(&mut self, folder: Option<&Path>) -> Option<Rc<Root>> {
        let read = || read_root(folder, self.args).map(Rc::new).map_err(|failure| self.failures.push(failure)).ok();
        self.roots.entry(folder.map(PathBuf::from)).or_insert_with(read).clone()
    }

    /// A plan with no root looks upward from its own folder, and then from the current one.
    pub fn config(&mut self, root: Option<&Path>, input: &Input) -> Option<Rc<Config>> {
        let mut find =
            |folder: &Path| self.config_files.entry(folder.to_owned()).or_insert_with(|| config::find(folder)).clone();
        let file = self.args.config.clone().or_else(|| match root {
            Some(root) => find(root),
            None => input.path().and_then(|path| find(folder_of(path))).or_else(|| find(Path::new("."))),
        });
        let load = || {
            file.as_deref()
                .map_or(Ok(Config::default()), Config::load)
                .map(Rc::new)
                .map_err(|mistake| self.failures.push(mistake.into()))
                .ok()
        };
        self.configs.entry(file.clone()).or_insert_with(load).clone()
    }

    /// The configuration files and profiles that were read, or tried.
    pub fn settings_files(&self) -> impl Iterator<Item = PathBuf> {
        let loaded = self.configs.values().flatten().flat_map(|config| &config.files);
        self.configs.keys().flatten().chain(loaded).cloned()
    }

    pub fn into_failures(mut self) -> Vec<Failure> {
        for sources in self.roots.values().flatten().filter_map(|root| root.sources.as_ref()) {
            self.failures
                .extend(sources.borrow().refused.iter().map(|(file, cause)| Failure::new(file.display(), cause, None)));
        }
        self.failures
    }
}

fn read_root(folder: Option<&Path>, args: &CheckArgs) -> Result<Root, Failure> {
    if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
        return Err(Failure::new(format!("--root {}", folder.display()), "is not a folder", None));
    }
    let lock = folder.map(|folder| folder.join(source::LOCK_FILE)).filter(|lock| lock.is_file());
    let text =
        lock.as_ref().map_or(Ok(String::new()), |lock| input::read_text(lock, input::SOURCE)).map_err(LockError::from);
    let versions = text.and_then(|text| Versions::new(&args.provider_version, &text));
    Ok(Root {
        versions: versions.map_err(|cause| {
            Failure::new(lock.unwrap_or_default().display(), cause, Some("terraform init writes it anew"))
        })?,
        sources: folder.map(|folder| RefCell::new(Sources::new(folder))),
    })
}
