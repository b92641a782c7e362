//! Plan JSON to typed changes. This stage knows nothing of pools.

mod address;
mod configuration;
mod created_and_deleted;
mod declared;
mod diff;
mod document;
mod graph;
mod inputs;
mod path;
mod refusal;
mod resource;
mod secret_names;
mod secret_scan;
mod secrets;
mod tree;
mod unplanned;
mod value;

pub use address::{Address, Instance, Key, Mode, ModuleAddress, Reference};
pub use created_and_deleted::{CloudNames, CreatedAndDeleted};
use declared::Declarations;
pub use declared::is_local_source;
pub use diff::{Change, diff};
use document::{Document, Entry, ResourceMode};
use foldhash::{HashMap, HashSet};
pub use graph::{Graph, ReferenceHolder};
pub use inputs::{Inputs, Maker};
pub use path::{Path, PathSet, Step};
use refusal::WrongInput;
pub use refusal::{Flaw, PlanError};
use resource::provider_of;
pub use resource::{Action, Reason, Resource};
pub use secret_names::is_secret_name;
use secret_scan::SecretScan;
pub use secrets::{Secrecy, Secrets};
pub use tree::parse_yaml;
pub use value::Value;

use crate::util::input;

/// A whole plan that Terraform finished. It borrows the input, and parses values on demand.
pub struct Plan<'a> {
    document: Document<'a>,
    contents: EntryKinds,
}

/// What a plan's entries are of. One pass gathers it, since a large plan does not fit in any cache.
#[derive(Default)]
struct EntryKinds {
    /// With whether the plan destroys one.
    types: HashMap<String, bool>,
    providers: HashSet<String>,
}

/// Whether a caller needs a resource.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    No,
    /// It probably has no bearing on any cluster, so a value that cannot be read refuses no plan.
    IfReadable,
    Yes,
}

/// The resources that a caller asked for.
pub struct Selection {
    pub resources: Vec<Resource>,
    pub secrets: Secrets,
}

/// Hands the plans in `bytes` to `use_plans`: one, or several as Terragrunt prints them.
/// One bad document refuses them all.
pub fn read<T>(bytes: &[u8], use_plans: impl FnOnce(&[Plan<'_>]) -> T) -> Result<T, PlanError> {
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(PlanError::Other(WrongInput::SavedPlan));
    }
    Ok(use_plans(&parse(&input::decode(bytes)?)?))
}

fn parse(text: &str) -> Result<Vec<Plan<'_>>, PlanError> {
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<Document<'_>>();
    let mut plans = Vec::new();
    loop {
        let rest = &text[documents.byte_offset()..];
        match documents.next() {
            Some(Ok(document)) => plans.push(Plan::accept(document, rest)?),
            Some(Err(error)) => return Err(PlanError::unparsed(text, rest, &error)),
            None if plans.is_empty() => return Err(PlanError::Empty),
            None => return Ok(plans),
        }
    }
}

impl EntryKinds {
    fn of<'e>(entries: impl Iterator<Item = &'e Entry<'e>>) -> Result<EntryKinds, PlanError> {
        let (mut types, mut providers) = (HashMap::<&str, bool>::default(), HashSet::default());
        for entry in entries {
            *types.entry(&entry.kind).or_default() |= Action::of(entry)?.destroys();
            providers.insert(provider_of(&entry.provider_name, &entry.kind));
        }
        Ok(EntryKinds {
            types: types.into_iter().map(|(kind, is_destroyed)| (kind.to_owned(), is_destroyed)).collect(),
            providers: providers.into_iter().map(str::to_owned).collect(),
        })
    }
}

impl<'a> Plan<'a> {
    fn accept(document: Document<'a>, source: &str) -> Result<Plan<'a>, PlanError> {
        let (Some(version), Some(planned)) = (document.format_version, &document.planned_values) else {
            return Err(PlanError::other_json(source));
        };
        if !["\"0.", "\"1."].iter().any(|major| version.get().starts_with(major)) {
            return Err(PlanError::FormatVersion);
        }
        // Terraform 1.4 and 1.5 save a failed plan without the flag.
        if document.errored.unwrap_or_else(|| document.checks.iter().flatten().any(|check| check.stopped_planning())) {
            return Err(PlanError::Errored);
        }
        if document.resource_changes.is_none() && planned.root_module.has_managed_resources() {
            return Err(PlanError::Filtered);
        }
        let contents = EntryKinds::of(document.changes())?;
        Ok(Plan { document, contents })
    }

    pub fn resource_changes(&self) -> usize {
        self.document.resource_changes.as_ref().map_or(0, Vec::len)
    }

    pub fn types(&self) -> HashSet<&str> {
        self.contents.types.keys().map(String::as_str).collect()
    }

    pub fn destroyed_types(&self) -> HashSet<&str> {
        self.contents.types.iter().filter(|(_, is_destroyed)| **is_destroyed).map(|(kind, _)| kind.as_str()).collect()
    }

    pub fn providers(&self) -> HashSet<&str> {
        self.contents.providers.iter().map(String::as_str).collect()
    }

    /// Whether `-target` or a deferral left part of the configuration out.
    pub fn is_partial(&self) -> bool {
        self.document.complete == Some(false)
    }

    /// Builds trees for the managed resources that are wanted by their type and action, sorted by address.
    pub fn select(&self, secrecy: Secrecy, want: impl Fn(&str, Action) -> Wanted) -> Result<Selection, PlanError> {
        let is_managed = |entry: &&Entry<'a>| !matches!(entry.mode, ResourceMode::Data | ResourceMode::Ephemeral);
        let want = |entry: &Entry<'a>| Action::of(entry).map_or(Wanted::No, |action| want(&entry.kind, action));
        let is_wanted = |entry: &&Entry<'a>| want(entry) != Wanted::No;
        let mut wanted: Vec<&Entry<'a>> = self.document.changes().filter(is_wanted).filter(is_managed).collect();
        wanted.sort_by_key(|entry| (&entry.address, &entry.deposed));
        let secret_scan = match secrecy {
            _ if wanted.is_empty() => Ok(SecretScan::default()),
            Secrecy::Full => SecretScan::of(&self.document),
            Secrecy::Marked { always_marked, .. } => SecretScan::of_marked(&self.document, &wanted, always_marked),
        };
        let secrets = Secrets::new(secret_scan.map_err(PlanError::UnreadSecret)?, secrecy)?;
        let drifts: HashMap<_, &Entry<'_>> =
            self.document.drifts().map(|entry| ((&*entry.address, entry.deposed.as_deref()), entry)).collect();
        let mut declarations = Declarations::new(self.document.configuration.as_ref());
        let mut read = |entry: &Entry<'_>| {
            let drift = drifts.get(&(&*entry.address, entry.deposed.as_deref())).copied();
            let resource = Resource::read(entry, drift, &secrets)?;
            let declared = resource.parsed_address.as_ref().map(|address| declarations.of(address));
            Ok(Resource { declared: declared.unwrap_or_default(), ..resource })
        };
        let all = wanted.into_iter().map(|entry| (read(entry), want(entry)));
        let needed = all.filter(|(read, want)| read.is_ok() || *want == Wanted::Yes);
        let resources = needed.map(|(read, _)| read).collect::<Result<_, PlanError>>()?;
        Ok(Selection { resources, secrets })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_prefix_of_a_plan_is_read() {
        let plan = std::fs::read("fixtures/otc/data-disk-grown/plan.json").unwrap();
        let plan = plan.trim_ascii_end();
        assert_eq!(super::read(plan, |plans| plans.len()).unwrap(), 1);
        for end in 0..plan.len() {
            assert!(super::read(&plan[..end], |_| ()).is_err(), "{end} bytes were read as a plan");
        }
    }
}
