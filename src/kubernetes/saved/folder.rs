//! What `--cluster` names: one file, or a folder such as a support bundle.

use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::collector::{Collector, Relevance};
use crate::kubernetes::{DumpError, Facts};
use crate::profiles::storage::STORAGE;
use crate::util::input::{self, InputError};

const ENDINGS: [&str; 3] = ["json", "yaml", "yml"];

/// What kubectl, support bundles and Sonobuoy call the file or folder of each kind.
const KINDS_BY_NAME: [(&str, &[&str]); 5] = [
    ("Node", &["nodes"]),
    ("Pod", &["pods"]),
    ("PersistentVolume", &["persistentvolumes", "pvs", "pv"]),
    ("PersistentVolumeClaim", &["persistentvolumeclaims", "pvcs", "pvc"]),
    ("PodDisruptionBudget", &["poddisruptionbudgets", "pod-disruption-budgets", "pdbs", "pdb"]),
];

/// Sonobuoy puts the group and version before a kind's name.
const NAME_PREFIXES: [&str; 3] = ["core_v1_", "policy_v1_", "policy_v1beta1_"];

/// The cause, and the file that it is in.
pub type FileError = (PathBuf, DumpError);

pub struct Source {
    path: PathBuf,
    /// None if the path is no folder.
    files: Option<Vec<PathBuf>>,
}

impl Source {
    pub fn at(path: &Path) -> Result<Source, FileError> {
        let files = path.is_dir().then(|| files_in(path)).transpose()?;
        Ok(Source { path: path.to_owned(), files })
    }

    /// In bytes. A pipe has none.
    pub fn size(&self) -> u64 {
        let files = self.files.as_deref().unwrap_or(std::slice::from_ref(&self.path));
        files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
    }

    /// The facts of each list in it. Each file is read through `watched`.
    pub fn read<R: Read>(&self, watched: impl Fn(Box<dyn Read>) -> R) -> Result<Vec<Facts>, FileError> {
        let collect = |file: &Path| {
            let mut collector = Collector::of_kind(self.kind_by_name(file));
            let opened = input::open(file, input::DUMP).map_err(DumpError::from);
            let outcome = opened.and_then(|bytes| super::collect(watched(Box::new(bytes)), &mut collector));
            (collector, outcome)
        };
        let Some(files) = &self.files else {
            let (collector, outcome) = collect(&self.path);
            return outcome
                .and_then(|()| Ok(vec![collector.into_facts()?]))
                .map_err(|error| (self.path.clone(), error));
        };
        let (mut lists, mut single_objects, mut has_known_kind) = (Vec::new(), Vec::new(), false);
        for file in files {
            match collect(file) {
                (collector, Ok(())) if collector.is_empty() && self.is_named_for_a_kind(file) => {
                    return Err((file.clone(), DumpError::Empty));
                }
                (collector, Ok(())) => {
                    has_known_kind |= collector.relevance == Relevance::KindsThatAreRead;
                    lists.extend(collector.lists);
                    single_objects.extend(collector.single_objects);
                }
                (collector, Err(error)) if self.matters(file, collector.relevance, &error) => {
                    return Err((file.clone(), error));
                }
                (_, Err(_)) => {}
            }
        }
        lists.push(Facts::of_single_objects(single_objects));
        has_known_kind.then_some(lists).ok_or((self.path.clone(), DumpError::EmptyFolder))
    }

    /// Whether a file that cannot be read may hold objects that a check needs.
    fn matters(&self, file: &Path, seen: Relevance, error: &DumpError) -> bool {
        match seen {
            _ if matches!(error, DumpError::Input(InputError::Io(_) | InputError::TooLarge(_)) | DumpError::Logs) => {
                true
            }
            Relevance::KindsThatAreRead | Relevance::UnknownKinds => true,
            Relevance::OtherKinds => false,
            Relevance::NoObjects => self.is_named_for_a_kind(file),
        }
    }

    /// The file's name without its ending, and that of its folder inside the source. A support bundle keeps the
    /// messages of a failed request beside the objects, in a file that is named for no kind.
    fn names(&self, file: &Path) -> Vec<String> {
        let folder = file.strip_prefix(&self.path).ok().and_then(Path::parent).and_then(Path::file_name);
        let names: Vec<String> =
            file.file_stem().into_iter().chain(folder).map(|name| name.to_string_lossy().to_lowercase()).collect();
        if names.iter().any(|name| name.ends_with("errors")) { Vec::new() } else { names }
    }

    fn kind_by_name(&self, file: &Path) -> Option<&'static str> {
        self.names(file).iter().find_map(|name| {
            let name = NAME_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
            KINDS_BY_NAME.iter().find(|(_, names)| names.contains(&name)).map(|(kind, _)| *kind)
        })
    }

    fn is_named_for_a_kind(&self, file: &Path) -> bool {
        let is_storage_kind = |name: &String| STORAGE.kinds.iter().any(|kind| kind.resource == *name);
        self.kind_by_name(file).is_some() || self.names(file).iter().any(is_storage_kind)
    }
}

/// The files that may hold objects, in the order of their paths.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let has_ending =
        |path: &Path| path.extension().is_some_and(|own| ENDINGS.iter().any(|ending| own.eq_ignore_ascii_case(ending)));
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let unreadable =
            |error: walkdir::Error| (error.path().unwrap_or(folder).to_owned(), InputError::Io(error.into()).into());
        let path = entry.map_err(unreadable)?.into_path();
        files.extend((has_ending(&path) && !path.is_dir()).then_some(path));
    }
    Ok(files)
}
