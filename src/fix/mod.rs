//! Remedies as byte edits of the user's files. Each is tried on a copy before it is offered.

mod copy_target;
mod count;
mod diff;
mod edit;
mod edit_set;
mod freshness;
mod layout;
mod lifecycle;
mod moved;
mod pin;
mod planned_block;
mod provider;
mod redactor;
mod removed;
mod second_pool;
mod secret_places;
mod spare_pool;
mod verifier;

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

pub use diff::FileDiff;
use edit::Edit;
pub use edit::Rewrite;
use edit_set::EditSet;
pub use lifecycle::is_ignored;
pub use removed::block as removed_block;
use verifier::PatchVerifier;

use crate::terraform::hcl::Locator;
use crate::terraform::plan::{Address, Change, Path, Resource};
use crate::terraform::references::Move;

/// What a finding asks of the files.
pub enum Repair<'a> {
    /// `moves` take `old` to the address of `new`.
    Move {
        old: &'a Resource,
        new: &'a Resource,
        moves: Vec<Move>,
    },
    /// `paths` join the block's `ignore_changes`, so that `changes` are no longer planned.
    Ignore {
        resource: &'a Resource,
        paths: Vec<Path>,
        changes: Vec<Change>,
    },
    /// `resource` leaves the state and is not destroyed. The block that says so goes in the file of `beside`.
    Forget {
        resource: &'a Resource,
        beside: &'a Resource,
    },
    Count(Count<'a>),
    SecondPool(SecondPool<'a>),
}

pub struct Count<'a> {
    pub resource: &'a Resource,
    pub path: Path,
    pub count: u64,
    pub owner: CountOwner,
}

/// Who is to decide a pool's count after the patch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CountOwner {
    /// The provider has to send the live count, so `ignore_changes` must not hold it back.
    Configuration,
    Autoscaler,
}

pub struct SecondPool<'a> {
    pub resource: &'a Resource,
    /// The changes that the old pool must be spared, in its own resource or in one that it uses.
    pub required: Vec<(&'a Resource, Change)>,
    /// Its other changes, which it must be spared if the files make them.
    pub others: Vec<Change>,
    /// Its new tags and labels, which it is spared where the files allow.
    pub tags: Vec<Change>,
    /// None where the service generates the name.
    pub naming: Option<PoolNaming<'a>>,
    /// Where the plan has the name that the service generated.
    pub generated_name: Option<Path>,
    /// Its labels and taints, which the new pool needs too.
    pub placement: Vec<Path>,
    /// Where its count is written, and the count that gives as many nodes as run now, if more run than are planned.
    pub count: Option<(Path, Option<u64>)>,
    /// The attributes that are unknown until another resource is updated.
    pub following: Vec<Path>,
}

impl SecondPool<'_> {
    fn needed_count(&self) -> Option<(&Path, u64)> {
        self.count.as_ref().and_then(|(path, count)| Some((path, (*count)?)))
    }
}

pub struct PoolNaming<'a> {
    pub path: Path,
    pub joiner: &'a str,
    pub longest: usize,
}

/// The plan's own resources, against which a patch is held.
pub struct Planned<'a> {
    pub resources: HashMap<&'a str, &'a Resource>,
    /// Whether each pool may have a resource of this type to itself, so that a copy of one does no harm.
    pub is_part_of_pool: &'a dyn Fn(&str) -> bool,
}

/// Why the files cannot be patched.
#[derive(Clone, Debug, PartialEq)]
pub enum PatchError {
    NoSource,
    Installed,
    Unparsed(PathBuf),
    /// The file is not what the plan was made from.
    Stale(PathBuf),
    /// The file may serve other roots too.
    Shared(PathBuf),
    /// It is JSON, an override, or not UTF-8.
    Unwritable(PathBuf),
    Secret,
    IgnoresAll,
    /// No line of the user's holds this attribute's value alone.
    NotWritten(Path),
    /// Another workspace or variable file may give this attribute another value.
    Varies(Path),
    /// The edit would change this other resource too.
    Reaches(String),
    /// No copy was found that makes one more pool and nothing that must not be doubled.
    NoCopy,
    NoName,
    /// The copy would make this resource a second time.
    Doubles(String),
    /// The copy would get other labels or taints.
    OtherLabels,
    /// These stages read the same lines.
    OtherStages(Vec<String>),
    /// The files have the spare pool already, at this address.
    SpareWritten(String),
    /// A `moved` block already leads to the same address.
    MoveTaken,
    /// A `removed` block already says what becomes of the resource.
    RemovalWritten,
    /// The patch of another finding changes the same lines.
    Conflict,
    TooMuch,
}

/// What a second pool is a copy of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Copied {
    Resource,
    ModuleCall,
    MapEntry,
    ListElement,
}

/// A pool that is added to the root as a plain resource.
#[derive(Clone)]
pub struct Spare {
    pub address: String,
    /// Why no block could be copied.
    pub obstacle: PatchError,
}

pub struct Patch {
    pub diff: Vec<FileDiff>,
    /// The names of the pools that it adds, as far as they are known.
    pub added: Vec<String>,
    pub copied: Option<Copied>,
    /// The types of the other resources that a copy makes.
    pub companions: Vec<String>,
    pub spare: Option<Spare>,
    /// The resources and stages that it reaches beside the pools that it is for.
    pub also_reaches: Vec<String>,
    edits: Vec<Edit>,
    /// The lines around and in the edits that are known to hold no secret.
    showable: redactor::Showable,
}

impl std::fmt::Debug for Patch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.diff.fmt(f)
    }
}

/// One result for each repair of a plan. The patches can all be applied together.
pub fn patches(
    repairs: &[&Repair<'_>],
    planned: &Planned<'_>,
    locator: Locator<'_>,
) -> Vec<Result<Rc<Patch>, PatchError>> {
    let verifier = PatchVerifier::new(locator, planned, repairs);
    let mut edit_set = EditSet::default();
    let patch = |repair: &&Repair<'_>| {
        let patch = match repair {
            Repair::Move { old, new, moves } => moved::patch(&verifier, old, new, moves),
            Repair::Ignore { resource, changes, .. } => lifecycle::patch(&verifier, resource, changes),
            Repair::Forget { resource, beside } => removed::patch(&verifier, resource, beside),
            Repair::Count(count) => count::patch(&verifier, count),
            Repair::SecondPool(pool) => {
                second_pool::patch(&verifier, pool).or_else(|obstacle| spare_pool::patch(&verifier, pool, obstacle))
            }
        };
        let unparsed = locator.evaluation.unparsed_file().map(|file| PatchError::Unparsed(file.to_owned()));
        let patch = unparsed.map_or(patch, Err)?;
        edit_set.admit(&patch.edits).then_some(patch).ok_or(PatchError::Conflict)
    };
    repairs.iter().map(patch).collect()
}

/// Several patches as one.
#[derive(Default)]
pub struct Series {
    edit_set: EditSet,
    showable: redactor::Showable,
}

impl Series {
    /// False if the patch changes lines that an earlier one changes otherwise.
    pub fn add(&mut self, patch: &Patch) -> bool {
        self.showable.extend(patch.showable.iter().cloned());
        self.edit_set.admit(&patch.edits)
    }

    pub fn rewrites(&self) -> Vec<Rewrite> {
        edit::apply(&self.edit_set.edits())
    }

    pub fn diff(&self) -> Vec<FileDiff> {
        self.rewrites().iter().map(|rewrite| diff::of(rewrite, &self.showable)).collect()
    }
}

fn address_of(resource: &Resource) -> Result<Address, PatchError> {
    resource.parsed_address.clone().ok_or(PatchError::NoSource)
}
