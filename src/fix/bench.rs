//! Where edits are tried: on copies of the files, whose evaluation is held against the present one.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::edit::{self, Edit, EditKey};
use super::guard::Guard;
use super::ledger::Ledger;
use super::unit::Unit;
use super::{Obstacle, Patch, Planned, Repair, address_of, diff, freshness};
use crate::terraform::hcl::{self, Evaluation, File, Form, Locator, Owner, Traced};
use crate::terraform::plan::{Address, Change, Path, Resource};

/// Each trial parses its files again, and evaluates the whole configuration.
const LEAST_TRIALS: usize = 2;
const MOST_TRIALS: usize = 48;
const MOST_EVALUATED: usize = 5000;
const MOST_BYTES: usize = 2 << 20;

type Settings = BTreeMap<Address, Traced>;
type Known<T> = RefCell<HashMap<Vec<EditKey>, Result<Rc<T>, Obstacle>>>;

pub struct Bench<'a> {
    pub evaluation: &'a Evaluation,
    pub planned: &'a Planned<'a>,
    /// What the plan's repairs want each block to ignore. All its instances share one list.
    pub ignored: HashMap<Address, Vec<Path>>,
    /// The count that each pool is to get.
    pub counts: HashMap<&'a str, u64>,
    locator: Locator<'a>,
    present: OnceCell<Option<Settings>>,
    trials: Known<Trial>,
    patches: Known<Patch>,
    bytes: Cell<usize>,
    has_finished: Cell<bool>,
}

/// How the configuration differs after some edits.
pub struct Trial {
    pub changed: Settings,
    pub added: Settings,
}

impl<'a> Bench<'a> {
    pub fn new(locator: Locator<'a>, planned: &'a Planned<'a>, repairs: &[&Repair<'a>]) -> Bench<'a> {
        let (mut ignored, mut counts) = (HashMap::<Address, Vec<Path>>::new(), HashMap::new());
        for repair in repairs {
            match repair {
                Repair::Ignore { resource, paths, .. } => {
                    let Ok(address) = address_of(resource) else { continue };
                    let all = ignored.entry(address.block()).or_default();
                    *all = crate::util::grouping::distinct(all.iter().chain(paths).cloned());
                }
                Repair::Count(count) => _ = counts.insert(count.resource.address.as_str(), count.count),
                Repair::Move { .. } | Repair::SecondPool(_) => {}
            }
        }
        Bench {
            evaluation: locator.evaluation,
            planned,
            ignored,
            counts,
            locator,
            present: OnceCell::new(),
            trials: RefCell::default(),
            patches: RefCell::default(),
            bytes: Cell::new(0),
            has_finished: Cell::new(false),
        }
    }

    /// The resource's settings, if the files still make `changes`.
    pub fn settings<'c>(
        &self,
        resource: &Resource,
        changes: impl IntoIterator<Item = &'c Change>,
    ) -> Result<Traced, Obstacle> {
        let address = address_of(resource)?;
        let missing = match resource.declared.installed_module {
            Some(_) => Obstacle::Installed,
            None => Obstacle::NoSource,
        };
        let site = self.evaluation.site(&address.modules).ok_or(missing)?;
        let block = site.module.declaration(&address.labels()).first().copied().ok_or(Obstacle::NoSource)?;
        let settings = self.evaluation.settings(&address).ok_or(Obstacle::NoSource)?;
        let is_gone = self.evaluation.declares(&address) == Some(false);
        match freshness::stale_file(resource, &settings, changes, block.file) {
            Some(file) => Err(Obstacle::Stale(file.path().to_owned())),
            None if is_gone => Err(Obstacle::Stale(block.file.path().to_owned())),
            None => Ok(settings),
        }
    }

    pub fn writable(&self, file: &File) -> Result<(), Obstacle> {
        match file.owner {
            Owner::Installer => Err(Obstacle::Installed),
            _ if file.json.is_some() || file.form == Form::OtherEncoding || hcl::is_override(file.path()) => {
                Err(Obstacle::Unwritable(file.path().to_owned()))
            }
            Owner::User => Ok(()),
        }
    }

    /// A value that is right for this root may be wrong for another that reads the same file.
    pub fn writable_for_this_root(&self, file: &File) -> Result<(), Obstacle> {
        self.writable(file)?;
        self.evaluation.is_in_root(file).then_some(()).ok_or_else(|| Obstacle::Shared(file.path().to_owned()))
    }

    /// A literal may take the place of `value` in `file` only if that is the same for every stage that reads it.
    pub fn may_fix(&self, value: &Traced, path: &Path, file: &File) -> Result<(), Obstacle> {
        let is_of_one_stage = file.path().extension().is_some_and(|ending| ending == "tfvars");
        let is_shared = value.is_unknown() || self.evaluation.varies_by_stage(value) && !is_of_one_stage;
        if is_shared { Err(Obstacle::Varies(path.clone())) } else { Ok(()) }
    }

    pub fn present(&self) -> Result<&Settings, Obstacle> {
        self.present.get_or_init(|| self.evaluation.with(Vec::new()).all_settings()).as_ref().ok_or(Obstacle::TooMuch)
    }

    pub fn trial(&self, edits: &[Edit]) -> Result<Rc<Trial>, Obstacle> {
        let is_spent = self.trials.borrow().len()
            >= (MOST_EVALUATED / self.present()?.len().max(1)).clamp(LEAST_TRIALS, MOST_TRIALS);
        let run = || {
            let mut after = self.evaluation.with(self.rewritten(edits)?).all_settings().ok_or(Obstacle::TooMuch)?;
            let mut changed = Settings::new();
            for (address, old) in self.present()? {
                let new = after.remove(address).ok_or_else(|| Obstacle::Reaches(address.to_string()))?;
                changed.extend((!old.is_like(&new)).then(|| (address.clone(), new)));
            }
            Ok(Trial { changed, added: after })
        };
        once(&self.trials, edits, || if is_spent { Err(Obstacle::TooMuch) } else { run() })
    }

    fn rewritten(&self, edits: &[Edit]) -> Result<Vec<&'static File>, Obstacle> {
        // One patch is made however large its file is.
        if self.bytes.get() > MOST_BYTES && self.has_finished.get() {
            return Err(Obstacle::TooMuch);
        }
        if !Ledger::default().admit(edits) {
            return Err(Obstacle::Conflict);
        }
        let parsed = |rewrite: edit::Rewrite| {
            self.bytes.set(self.bytes.get() + rewrite.text.len());
            let unwritable = Obstacle::Unwritable(rewrite.path().to_owned());
            rewrite.file.rewritten(rewrite.text).ok_or(unwritable)
        };
        edit::apply(edits).into_iter().map(parsed).collect()
    }

    /// The patch of `edits`, if it parses and shows no secret of `resource`.
    pub fn finish(&self, draft: Draft, resource: &Resource, settings: &Traced) -> Result<Rc<Patch>, Obstacle> {
        let Draft { edits, copied, added } = draft;
        once(&self.patches, &edits, || {
            self.rewritten(&edits)?;
            self.has_finished.set(true);
            let showable = Guard::new(resource, settings, self.locator.secrets)
                .showable(&edits, copied.as_ref().map(|unit| unit.range.clone()))?;
            let diff = edit::apply(&edits).iter().map(|rewrite| diff::of(rewrite, &showable)).collect();
            Ok(Patch { diff, added, copied: copied.as_ref().map(Unit::kind), edits: edits.clone(), showable })
        })
    }
}

#[derive(Default)]
pub struct Draft {
    pub edits: Vec<Edit>,
    /// What the edits repeat.
    pub copied: Option<Unit>,
    pub added: Vec<String>,
}

impl From<Vec<Edit>> for Draft {
    fn from(edits: Vec<Edit>) -> Draft {
        Draft { edits: crate::util::grouping::distinct_by(edits, Edit::key), ..Draft::default() }
    }
}

/// The pools that one edit reaches all ask for the same edits.
fn once<T>(known: &Known<T>, edits: &[Edit], work: impl FnOnce() -> Result<T, Obstacle>) -> Result<Rc<T>, Obstacle> {
    let key: Vec<EditKey> = edits.iter().map(Edit::key).collect();
    known.borrow_mut().entry(key).or_insert_with(|| work().map(Rc::new)).clone()
}
