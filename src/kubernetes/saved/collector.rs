//! Turns the items that `kubectl get -o json` prints into facts. No message quotes them: pods hold secrets.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashSet;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::kubernetes::facts::{Facts, Kind, Pod, Workload};
use crate::kubernetes::objects::{BudgetSpec, ClaimSpec, Metadata, NodeSpec, PodSpec, VolumeSpec};
use crate::kubernetes::scheduling_spec::SchedulingSpec;
use crate::kubernetes::{DumpError, listed, snapshot};

const CORE_KINDS: [&str; 5] = ["Node", "Pod", "PersistentVolume", "PersistentVolumeClaim", "PodDisruptionBudget"];

pub(super) const SNAPSHOT_KEY: &str = "poolguard_snapshot";

/// A document's fields other than its items.
pub(super) type Fields = BTreeMap<String, Box<RawValue>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// An object with `items`, or a bare array.
    List,
    Object,
}

/// What has been seen of a file's objects, which says whether damage to it matters.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum Relevance {
    #[default]
    NoObjects,
    /// A list that does not say what it holds.
    UnknownKinds,
    OtherKinds,
    KindsThatAreRead,
}

/// Gathers the facts of one file.
#[derive(Default)]
pub(super) struct Collector {
    /// The kind of the items that give none, where the file's name tells.
    kind_by_name: Option<&'static str>,
    pub relevance: Relevance,
    /// One for each list or snapshot.
    pub lists: Vec<Facts>,
    /// The objects that stand alone. A file may have one node of many, so these are no list of nodes.
    pub single_objects: Vec<Facts>,
    /// Those of the document that is being read.
    facts: Facts,
    count: usize,
    /// Items with no kind, and their numbers, that came before the list's own kind.
    waiting: Vec<(usize, Box<RawValue>)>,
    /// The pods of one workload share these.
    workloads: HashSet<Arc<Workload>>,
    scheduling: HashSet<Arc<SchedulingSpec>>,
}

#[derive(Deserialize)]
struct ListMetadata {
    #[serde(rename = "continue")]
    next_page: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item<'a> {
    api_version: Option<String>,
    kind: Option<String>,
    metadata: Metadata,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
}

fn field<T: DeserializeOwned>(fields: &Fields, name: &str) -> Option<T> {
    serde_json::from_str(fields.get(name)?.get()).ok()
}

/// The API's own lists, such as NodeList, leave the kind off their items.
fn listed_kind(fields: &Fields) -> Option<String> {
    Some(field::<String>(fields, "kind")?.strip_suffix("List")?.to_owned()).filter(|kind| !kind.is_empty())
}

/// Whether every check reads the objects of the kind. Of some kinds it reads only a storage system's few.
fn is_read(group: Option<&str>, kind: &str) -> bool {
    match (group, kind) {
        (None | Some("policy"), _) if CORE_KINDS.contains(&kind) => true,
        _ => listed::kind(group, kind).is_some_and(|kind| kind.apps.is_empty()),
    }
}

/// No API server gives such a kind. To pass it over as another kind would drop a node or a volume in silence.
fn is_misspelt(kind: &str) -> bool {
    let is_in_another_case = CORE_KINDS.iter().any(|known| *known != kind && known.eq_ignore_ascii_case(kind));
    is_in_another_case || !kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

fn group_of(api_version: Option<&str>) -> Option<&str> {
    api_version?.split_once('/').map(|(group, _)| group)
}

impl Collector {
    /// `kind_by_name` is the kind of the items that give none.
    pub fn of_kind(kind_by_name: Option<&'static str>) -> Collector {
        Collector { kind_by_name, ..Collector::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.lists.is_empty() && self.single_objects.is_empty()
    }

    pub fn into_facts(mut self) -> Result<Facts, DumpError> {
        match self.relevance {
            _ if !self.lists.is_empty() => {}
            Relevance::KindsThatAreRead => {}
            Relevance::NoObjects => return Err(DumpError::Empty),
            Relevance::UnknownKinds | Relevance::OtherKinds => return Err(DumpError::NoList),
        }
        self.lists.push(Facts::of_single_objects(self.single_objects));
        Ok(Facts::join(self.lists))
    }

    pub fn note(&mut self, relevance: Relevance) {
        if relevance > self.relevance {
            self.relevance = relevance;
        }
    }

    pub fn note_kind(&mut self, api_version: Option<&str>, kind: &str) {
        self.note(if is_read(group_of(api_version), kind) {
            Relevance::KindsThatAreRead
        } else {
            Relevance::OtherKinds
        });
    }

    pub fn begin_list(&mut self, fields: &Fields) {
        match listed_kind(fields) {
            Some(kind) => self.note_kind(field::<String>(fields, "apiVersion").as_deref(), &kind),
            None => self.note(Relevance::UnknownKinds),
        }
    }

    pub fn take(&mut self, json: Box<RawValue>, fields: &Fields) -> Result<(), DumpError> {
        self.count += 1;
        match self.add(self.count, json.get(), fields) {
            Err(DumpError::NoKind { item }) if !fields.contains_key("kind") => self.waiting.push((item, json)),
            added => added?,
        }
        Ok(())
    }

    pub fn end_document(&mut self, shape: Shape, fields: &Fields) -> Result<(), DumpError> {
        if fields.contains_key(SNAPSHOT_KEY) {
            let format = field(fields, SNAPSHOT_KEY).ok_or(DumpError::DamagedSnapshot)?;
            return snapshot::read(format, fields).map(|facts| self.lists.push(facts));
        }
        match shape {
            Shape::List => self.end_list(fields)?,
            Shape::Object => self.end_object(fields)?,
        }
        let facts = Facts { has_undated_part: true, ..std::mem::take(&mut self.facts) };
        if shape == Shape::List { &mut self.lists } else { &mut self.single_objects }.push(facts);
        Ok(())
    }

    fn end_object(&mut self, fields: &Fields) -> Result<(), DumpError> {
        if !fields.contains_key("metadata") || field::<String>(fields, "kind").is_none_or(|kind| kind.ends_with("List"))
        {
            return Err(if fields.contains_key("planned_values") { DumpError::Plan } else { DumpError::NoList });
        }
        self.count += 1;
        self.add(self.count, &serde_json::to_string(fields).unwrap_or_default(), fields)
    }

    fn end_list(&mut self, fields: &Fields) -> Result<(), DumpError> {
        let next_page = field::<ListMetadata>(fields, "metadata").and_then(|metadata| metadata.next_page);
        if next_page.is_some_and(|token| !token.is_empty()) {
            return Err(DumpError::OnePage);
        }
        // Unlike kubectl's List, the API's own list says what was asked for, so an empty one is an answer.
        match listed_kind(fields).as_deref() {
            Some("PersistentVolume") => _ = self.facts.asked.insert(Kind::Volumes),
            Some("PodDisruptionBudget") => _ = self.facts.asked.insert(Kind::Budgets),
            _ => {}
        }
        std::mem::take(&mut self.waiting).iter().try_for_each(|(number, json)| self.add(*number, json.get(), fields))
    }

    fn add(&mut self, number: usize, json: &str, fields: &Fields) -> Result<(), DumpError> {
        let damaged = |kind: &str| DumpError::BadItem { item: number, kind: kind.to_owned() };
        let mut item: Item<'_> = serde_json::from_str(json).map_err(|_| damaged("Kubernetes object"))?;
        if item.kind.is_none() {
            item.api_version = item.api_version.or_else(|| field(fields, "apiVersion"));
        }
        let by_name = self.kind_by_name.filter(|_| fields.is_empty()).map(str::to_owned);
        let kind =
            item.kind.take().or_else(|| listed_kind(fields)).or(by_name).ok_or(DumpError::NoKind { item: number })?;
        if kind.strip_suffix("List").is_some_and(|listed| listed.is_empty() || is_read(None, listed)) {
            self.note(Relevance::KindsThatAreRead);
            return Err(DumpError::ListInList { item: number });
        }
        if is_misspelt(&kind) {
            return Err(DumpError::MisspeltKind { item: number });
        }
        self.note_kind(item.api_version.as_deref(), &kind);
        self.add_object(&kind, item, json).ok_or_else(|| damaged(&kind))
    }

    fn add_object(&mut self, kind: &str, item: Item<'_>, json: &str) -> Option<()> {
        let (Item { metadata, spec, status, api_version, .. }, facts) = (item, &mut self.facts);
        // Other groups reuse kind names: a storage system may have a Node of its own.
        let group = group_of(api_version.as_deref());
        let named = |metadata: Metadata| Some(metadata).filter(|metadata| !metadata.name.is_empty());
        match (group, kind) {
            (None, "Node") => facts.nodes.push(part::<NodeSpec>(spec)?.into_fact(named(metadata)?, part(status)?)),
            (None, "Pod") => {
                let pod = part::<PodSpec>(Some(spec?))?.into_fact(part(spec)?, metadata, &part(status)?);
                let (workload, scheduling) =
                    (shared(pod.workload, &mut self.workloads), shared(pod.scheduling, &mut self.scheduling));
                facts.pods.push(Pod { workload, scheduling, ..pod });
            }
            (None, "PersistentVolume") => {
                facts.volumes.push(part::<VolumeSpec>(Some(spec?))?.into_fact(named(metadata)?, &part(status)?))
            }
            (None, "PersistentVolumeClaim") => facts.claims.extend(part::<ClaimSpec>(spec)?.into_fact(&metadata)),
            (None | Some("policy"), "PodDisruptionBudget") => {
                facts.budgets.extend(part::<BudgetSpec>(spec)?.into_fact(metadata, &part(status)?))
            }
            _ => {
                let Some(kind) = listed::kind(group, kind) else { return Some(()) };
                facts.listed.insert(kind.resource.clone());
                if listed::is_wanted(kind, &metadata) {
                    facts.objects.push(listed::object(kind, metadata, json)?);
                }
            }
        }
        Some(())
    }
}

fn shared<T: Eq + Hash>(own: Option<Arc<T>>, known: &mut HashSet<Arc<T>>) -> Option<Arc<T>> {
    let own = own?;
    known.get(&own).cloned().or_else(|| known.insert(own.clone()).then_some(own))
}

fn part<T: Default + DeserializeOwned>(raw: Option<&RawValue>) -> Option<T> {
    raw.map_or(Some(T::default()), |raw| serde_json::from_str(raw.get()).ok())
}
