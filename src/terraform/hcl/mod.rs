//! Where the plan's values are written in the user's files.

mod descend;
mod evaluation;
mod excerpt_filter;
mod expression;
mod file;
mod fit;
mod functions;
mod installed;
mod locate;
mod module;
mod origin;
mod outline;
mod references;
mod secret_values;
mod stage;
mod stage_list;
mod template_file;
mod terragrunt;
mod traced;
mod variable_files;
mod variables;
mod workspace;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use evaluation::Evaluation;
pub use excerpt_filter::public_texts;
pub use expression::META;
use file::PastLimit;
pub use file::{File, FileEncoding, FileOwner, FileText, is_override};
pub use fit::Fit;
pub use locate::Locator;
pub use module::{FoundBlock, ParsedModule, name_of};
pub use outline::Outline;
pub use stage::Stage;
pub use stage_list::stages_of;
pub use terragrunt::UNIT_FILE;
pub use traced::{PlaceRole, TracePlace, Traced, TracedValue, WrittenForm};

use crate::terraform::plan::{Address, Maker};

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

/// Whether `folder` is where a configuration was planned.
pub fn is_root(folder: &Path) -> bool {
    [LOCK_FILE, UNIT_FILE].iter().any(|file| folder.join(file).is_file()) || has_sources(folder)
}

pub fn has_sources(folder: &Path) -> bool {
    !module::source_files(folder, Maker::default()).is_empty()
}

/// None for a file that cannot be read or parsed.
type ParsedFiles = HashMap<(PathBuf, FileOwner), Option<Rc<File>>>;

/// The files under one root, each parsed once, when a finding needs it.
pub struct Sources {
    folder: PathBuf,
    /// Where `init` keeps its work, from the folder in which it ran.
    data_folder: PathBuf,
    stage: Stage,
    files: RefCell<ParsedFiles>,
    modules: RefCell<HashMap<(PathBuf, FileOwner, Maker), Rc<ParsedModule>>>,
    /// Where Terragrunt ran Terraform. Finding it walks the unit's cache.
    working_folder: OnceCell<Option<PathBuf>>,
    repository: OnceCell<Option<PathBuf>>,
    /// The first `.tf` file that was needed and does not parse.
    unparsed: OnceCell<PathBuf>,
    /// The files that are past a limit, each with the cause.
    pub refused: RefCell<BTreeMap<PathBuf, PastLimit>>,
}

impl Sources {
    /// `data_folder` is the value of `TF_DATA_DIR`.
    pub fn new(folder: &Path, data_folder: Option<PathBuf>) -> Sources {
        // Terragrunt's cache holds only copies of the unit's files.
        let cache =
            |real: PathBuf| real.ancestors().find(|folder| folder.ends_with(terragrunt::CACHE)).map(Path::to_owned);
        let unit =
            std::fs::canonicalize(folder).ok().and_then(cache).and_then(|cache| cache.parent().map(Path::to_owned));
        Sources {
            folder: unit.unwrap_or(folder.to_owned()),
            data_folder: data_folder.unwrap_or(".terraform".into()),
            stage: Stage::default(),
            files: RefCell::default(),
            modules: RefCell::default(),
            working_folder: OnceCell::new(),
            repository: OnceCell::new(),
            unparsed: OnceCell::new(),
            refused: RefCell::default(),
        }
    }

    pub fn of_stage(self, stage: Stage) -> Sources {
        Sources { stage, ..self }
    }

    /// Frees the parsed files. They are parsed again if they are needed.
    pub fn release(&self) {
        self.files.take();
        self.modules.take();
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether the root's files declare the resource, or the module that holds it.
    pub fn declares(&self, address: &str) -> bool {
        let root = self.module(&self.folder, FileOwner::User, Maker::default());
        Address::parse(address).is_some_and(|address| match address.modules.first() {
            Some(call) => !root.all(&["module", &call.name]).is_empty(),
            None => !root.all(&address.labels()).is_empty(),
        })
    }

    fn file(&self, path: &Path, owner: FileOwner) -> Option<Rc<File>> {
        let read = || {
            File::read(path, owner).unwrap_or_else(|cause| {
                self.refused.borrow_mut().insert(path.to_owned(), cause);
                None
            })
        };
        let real = std::fs::canonicalize(path).ok()?;
        self.files.borrow_mut().entry((real, owner)).or_insert_with(read).clone()
    }

    /// Passes over the files that cannot be parsed, and those in JSON.
    fn module(&self, folder: &Path, owner: FileOwner, maker: Maker) -> Rc<ParsedModule> {
        let read = || {
            let (mut files, mut has_unread_override) = (Vec::new(), false);
            for path in module::source_files(folder, maker) {
                let is_json = path.extension().is_some_and(|ending| ending == "json");
                let file = if is_json { None } else { self.file(&path, owner) };
                has_unread_override |= file.is_none() && file::is_override(&path);
                if file.is_none() && !is_json {
                    _ = self.unparsed.set(path);
                }
                files.extend(file);
            }
            Rc::new(ParsedModule::of(files, has_unread_override))
        };
        self.modules.borrow_mut().entry((folder.to_owned(), owner, maker)).or_insert_with(read).clone()
    }
}
