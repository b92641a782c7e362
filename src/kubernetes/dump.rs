//! Turns the items that `kubectl get -o json` prints into facts. No message quotes them: pods hold secrets.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::error::DumpError;
use super::facts::{Facts, Pod, Workload};
use super::objects::{BudgetSpec, ClaimSpec, Metadata, NodeSpec, PodSpec, VolumeSpec};
use super::scheduling_spec::SchedulingSpec;
use super::{listed, snapshot};

/// A document's fields other than its items.
type Fields = BTreeMap<String, Box<RawValue>>;

#[derive(Default)]
pub(super) struct Collector {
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

impl Collector {
    pub fn take(&mut self, json: Box<RawValue>, fields: &Fields) -> Result<(), DumpError> {
        self.count += 1;
        match self.add(self.count, json.get(), fields) {
            Err(DumpError::NoKind { item }) if !fields.contains_key("kind") => self.waiting.push((item, json)),
            added => added?,
        }
        Ok(())
    }

    pub fn finish(mut self, fields: &Fields, has_items: bool) -> Result<Facts, DumpError> {
        if fields.contains_key("poolguard_snapshot") {
            return snapshot::read(field(fields, "poolguard_snapshot").ok_or(DumpError::DamagedSnapshot)?, fields);
        }
        if !has_items {
            return Err(if fields.contains_key("planned_values") { DumpError::Plan } else { DumpError::NoList });
        }
        if field::<ListMetadata>(fields, "metadata")
            .and_then(|metadata| metadata.next_page)
            .is_some_and(|token| !token.is_empty())
        {
            return Err(DumpError::OnePage);
        }
        std::mem::take(&mut self.waiting)
            .iter()
            .try_for_each(|(number, json)| self.add(*number, json.get(), fields))?;
        Ok(Facts { has_undated_part: true, ..self.facts })
    }

    fn add(&mut self, number: usize, json: &str, fields: &Fields) -> Result<(), DumpError> {
        let damaged = |kind: &str| DumpError::BadItem { item: number, kind: kind.to_owned() };
        let mut item: Item<'_> = serde_json::from_str(json).map_err(|_| damaged("Kubernetes object"))?;
        let kind = item.kind.take().or_else(|| listed_kind(fields)).ok_or(DumpError::NoKind { item: number })?;
        self.add_object(&kind, item, json).ok_or_else(|| damaged(&kind))
    }

    fn add_object(&mut self, kind: &str, item: Item<'_>, json: &str) -> Option<()> {
        let (Item { metadata, spec, status, api_version, .. }, facts) = (item, &mut self.facts);
        // Other groups reuse kind names: a storage system may have a Node of its own.
        let group = api_version.as_ref().and_then(|version| version.split_once('/')).map(|(group, _)| group);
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
