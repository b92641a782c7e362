//! Where edits are tried: on copies of the files, whose evaluation is held against the present one.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::copy_target::CopyTarget;
use super::edit::{self, Edit, EditKey};
use super::edit_set::EditSet;
use super::redactor::DiffRedactor;
use super::secret_places::{SecretPlace, SecretPlaces};
use super::{Patch, PatchError, Planned, Repair, Spare, address_of, diff, freshness};
use crate::terraform::hcl::{self, Evaluation, File, FileEncoding, FileOwner, Locator, ParsedModule, Traced};
use crate::terraform::plan::{Address, Change, Path, Resource};

/// Each trial parses its files again, and evaluates the whole configuration.
const LEAST_TRIALS: usize = 2;
const MOST_TRIALS: usize = 48;
const MOST_EVALUATED: usize = 5000;
const MOST_BYTES: usize = 2 << 20;
/// Each spare pool is a file, and its name is held against every other pool's.
const MOST_SPARES: usize = 48;

type ResourceSettings = BTreeMap<Address, Traced>;
type ByEdits<T> = RefCell<HashMap<Vec<EditKey>, Result<Rc<T>, PatchError>>>;

pub struct PatchVerifier<'a> {
    pub evaluation: &'a Evaluation,
    pub planned: &'a Planned<'a>,
    /// What the plan's repairs want each block to ignore. All its instances share one list.
    pub ignored: HashMap<Address, Vec<Path>>,
    /// The count that each pool is to get.
    pub counts: HashMap<&'a str, u64>,
    /// The pools that want something ignored.
    pub ignoring: HashSet<&'a str>,
    /// The pools that run more nodes than are planned, each with the count that its second pool needs.
    pub grown: Vec<(&'a Resource, u64)>,
    locator: Locator<'a>,
    present: OnceCell<Option<ResourceSettings>>,
    secret_places: OnceCell<Option<SecretPlaces>>,
    trials: ByEdits<EditEffect>,
    patches: ByEdits<Patch>,
    bytes: Cell<usize>,
    spares: Cell<usize>,
    has_finished: Cell<bool>,
}

/// How the configuration differs after some edits.
pub struct EditEffect {
    pub changed: ResourceSettings,
    pub added: ResourceSettings,
}

impl<'a> PatchVerifier<'a> {
    pub fn new(locator: Locator<'a>, planned: &'a Planned<'a>, repairs: &[&Repair<'a>]) -> PatchVerifier<'a> {
        let (mut ignored, mut counts) = (HashMap::<Address, Vec<Path>>::new(), HashMap::new());
        let (mut ignoring, mut grown) = (HashSet::new(), Vec::new());
        for repair in repairs {
            match repair {
                Repair::Ignore { resource, paths, .. } => {
                    let Ok(address) = address_of(resource) else { continue };
                    ignoring.insert(resource.address.as_str());
                    let all = ignored.entry(address.block()).or_default();
                    *all = crate::util::grouping::distinct(all.iter().chain(paths).cloned());
                }
                Repair::Count(count) => _ = counts.insert(count.resource.address.as_str(), count.count),
                Repair::SecondPool(pool) => grown.extend(pool.needed_count().map(|(_, count)| (pool.resource, count))),
                Repair::Move { .. } | Repair::Forget { .. } => {}
            }
        }
        PatchVerifier {
            evaluation: locator.evaluation,
            planned,
            ignored,
            counts,
            ignoring,
            grown,
            locator,
            present: OnceCell::new(),
            secret_places: OnceCell::new(),
            trials: RefCell::default(),
            patches: RefCell::default(),
            bytes: Cell::new(0),
            spares: Cell::new(0),
            has_finished: Cell::new(false),
        }
    }

    /// The resource's settings, if the files still make `changes`.
    pub fn settings<'c>(
        &self,
        resource: &Resource,
        changes: impl IntoIterator<Item = &'c Change>,
    ) -> Result<Traced, PatchError> {
        let address = address_of(resource)?;
        let missing = match resource.declared.installed_module {
            Some(_) => PatchError::Installed,
            None => PatchError::NoSource,
        };
        let module_instance = self.evaluation.module_instance(&address.modules).ok_or(missing)?;
        let block = module_instance.module.declaration(&address.labels()).first().ok_or(PatchError::NoSource)?;
        let settings = self.evaluation.settings(&address).ok_or(PatchError::NoSource)?;
        let is_gone = self.evaluation.declares(&address) == Some(false);
        let changes = Vec::from_iter(changes);
        let unexplained =
            changes.iter().find(|change| freshness::differs(&settings.at(&change.path, &resource.after), change));
        match freshness::stale_file(resource, &settings, &changes, &block.file) {
            Some(file) => Err(PatchError::Stale(file.path().to_owned())),
            None if is_gone => Err(PatchError::Stale(block.file.path().to_owned())),
            None => unexplained.map_or(Ok(settings), |change| Err(PatchError::NotWritten(change.path.clone()))),
        }
    }

    pub fn writable(&self, file: &File) -> Result<(), PatchError> {
        match file.owner {
            FileOwner::Installer => Err(PatchError::Installed),
            _ if file.json.is_some()
                || file.encoding == FileEncoding::OtherEncoding
                || hcl::is_override(file.path()) =>
            {
                Err(PatchError::Unwritable(file.path().to_owned()))
            }
            FileOwner::User if !self.evaluation.is_in_repository(file) => {
                Err(PatchError::Shared(file.path().to_owned()))
            }
            FileOwner::User => Ok(()),
        }
    }

    /// A value that is right for this root may be wrong for another that reads the same file.
    pub fn writable_for_this_root(&self, file: &File) -> Result<(), PatchError> {
        self.writable(file)?;
        self.evaluation.is_in_root(file).then_some(()).ok_or_else(|| PatchError::Shared(file.path().to_owned()))
    }

    /// The root's file that declares `address`, or the module call that leads to it.
    pub fn root_file_of<'m>(&self, root: &'m ParsedModule, address: &Address) -> Result<&'m Rc<File>, PatchError> {
        let (outermost, _) = address.levels().next().ok_or(PatchError::NoSource)?;
        let file = &root.declaration(&outermost).first().ok_or(PatchError::NoSource)?.file;
        self.writable_for_this_root(file).map(|()| file)
    }

    /// A literal may take the place of `value` in `file` only if no other stage reads it there.
    pub fn may_fix(&self, value: &Traced, path: &Path, file: &File) -> Result<(), PatchError> {
        let others = self.evaluation.other_stages();
        match () {
            _ if value.is_unknown() => Err(PatchError::Varies(path.clone())),
            _ if self.evaluation.is_of_this_stage(file, value) => Ok(()),
            _ if self.evaluation.varies_by_stage(value) => Err(PatchError::Varies(path.clone())),
            _ if others.exist() => Err(PatchError::OtherStages(others.names())),
            _ => Ok(()),
        }
    }

    /// What an edit of the block of `address` reaches, beside the resources that are `meant`.
    pub fn sharing_block(&self, address: &Address, meant: impl Fn(&str) -> bool) -> Vec<String> {
        let block = address.block();
        let instances = self.present().into_iter().flat_map(BTreeMap::keys).filter(|other| other.block() == block);
        let others = instances.map(Address::to_string).filter(|other| !meant(other));
        others.chain(self.evaluation.other_stages().names()).collect()
    }

    pub fn present(&self) -> Result<&ResourceSettings, PatchError> {
        self.present.get_or_init(|| self.evaluation.with(Vec::new()).all_settings()).as_ref().ok_or(PatchError::TooMuch)
    }

    /// Every place in the configuration whose value goes into a secret or a script.
    fn secret_places(&self) -> Result<&[SecretPlace], PatchError> {
        let find = || {
            let mut places = SecretPlaces::default();
            for (address, settings) in self.present().ok()? {
                places.add_named(settings);
                let planned = self.planned.resources.get(address.to_string().as_str());
                planned.into_iter().for_each(|resource| places.add_hidden(settings, resource));
            }
            self.evaluation.with(Vec::new()).secret_values()?.iter().for_each(|value| places.add(value));
            Some(places)
        };
        self.secret_places.get_or_init(find).as_ref().map(|places| places.0.as_slice()).ok_or(PatchError::TooMuch)
    }

    /// Counts one more spare pool, and says whether the plan may have it.
    pub fn allows_spare(&self) -> bool {
        self.spares.replace(self.spares.get() + 1) < MOST_SPARES
    }

    pub fn trial(&self, edits: &[Edit]) -> Result<Rc<EditEffect>, PatchError> {
        let is_spent = self.trials.borrow().len()
            >= (MOST_EVALUATED / self.present()?.len().max(1)).clamp(LEAST_TRIALS, MOST_TRIALS);
        let run = || {
            let edited = self.evaluation.with(self.rewritten(edits)?);
            let mut after = edited.all_settings().ok_or(PatchError::TooMuch)?;
            // One more entry would import the running pool a second time.
            if !self.evaluation.imports().iter().zip(edited.imports()).all(|(old, new)| old.is_like(&new)) {
                return Err(PatchError::Reaches("an import block".to_owned()));
            }
            let mut changed = ResourceSettings::new();
            for (address, old) in self.present()? {
                let new = after.remove(address).ok_or_else(|| PatchError::Reaches(address.to_string()))?;
                changed.extend((!old.is_like(&new)).then(|| (address.clone(), new)));
            }
            Ok(EditEffect { changed, added: after })
        };
        once(&self.trials, edits, || if is_spent { Err(PatchError::TooMuch) } else { run() })
    }

    fn rewritten(&self, edits: &[Edit]) -> Result<Vec<Rc<File>>, PatchError> {
        // One patch is made however large its file is.
        if self.bytes.get() > MOST_BYTES && self.has_finished.get() {
            return Err(PatchError::TooMuch);
        }
        if !EditSet::default().admit(edits) {
            return Err(PatchError::Conflict);
        }
        let parsed = |rewrite: edit::Rewrite| {
            self.bytes.set(self.bytes.get() + rewrite.text.len());
            let unwritable = PatchError::Unwritable(rewrite.path().to_owned());
            self.evaluation.parsed(&rewrite.file).and_then(|file| file.rewritten(rewrite.text)).ok_or(unwritable)
        };
        edit::apply(edits).into_iter().map(parsed).collect()
    }

    /// The patch of `edits`, if it parses and shows no secret of `resource`.
    pub fn finish(&self, draft: Draft, resource: &Resource, settings: &Traced) -> Result<Rc<Patch>, PatchError> {
        self.finish_with(draft, resource, settings, Vec::new)
    }

    /// `also_reaches` is asked once for each distinct patch.
    pub fn finish_with(
        &self,
        draft: Draft,
        resource: &Resource,
        settings: &Traced,
        also_reaches: impl FnOnce() -> Vec<String>,
    ) -> Result<Rc<Patch>, PatchError> {
        let Draft { edits, copied, added, spare, companions } = draft;
        once(&self.patches, &edits, || {
            self.rewritten(&edits)?;
            self.has_finished.set(true);
            // A copy repeats inputs that may feed any resource.
            let elsewhere = if copied.is_some() { self.secret_places()? } else { &[] };
            let showable = DiffRedactor::new(resource, settings, self.locator.secrets, elsewhere).showable(
                self.evaluation,
                &edits,
                copied.as_ref().map(|target| target.range.clone()),
            )?;
            let diff = edit::apply(&edits).iter().map(|rewrite| diff::of(rewrite, &showable)).collect();
            Ok(Patch {
                diff,
                added,
                copied: copied.as_ref().map(CopyTarget::kind),
                spare,
                companions,
                also_reaches: also_reaches(),
                edits: edits.clone(),
                showable,
            })
        })
    }
}

#[derive(Default)]
pub struct Draft {
    pub edits: Vec<Edit>,
    /// What the edits repeat.
    pub copied: Option<CopyTarget>,
    pub added: Vec<String>,
    pub spare: Option<Spare>,
    pub companions: Vec<String>,
}

impl From<Vec<Edit>> for Draft {
    fn from(edits: Vec<Edit>) -> Draft {
        Draft { edits: crate::util::grouping::distinct_by(edits, Edit::key), ..Draft::default() }
    }
}

/// The pools that one edit reaches all ask for the same edits.
fn once<T>(
    known: &ByEdits<T>,
    edits: &[Edit],
    work: impl FnOnce() -> Result<T, PatchError>,
) -> Result<Rc<T>, PatchError> {
    let key: Vec<EditKey> = edits.iter().map(Edit::key).collect();
    known.borrow_mut().entry(key).or_insert_with(|| work().map(Rc::new)).clone()
}
