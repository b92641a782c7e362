//! Reads the lists that `kubectl get -o json` prints. No message quotes them: pods hold secrets.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::error::DumpError;
use super::facts::Facts;
use super::objects::{BudgetSpec, ClaimSpec, Metadata, NodeSpec, PodSpec, Status, VolumeSpec};
use super::{listed, snapshot};
use crate::input::Position;

#[derive(Deserialize)]
struct List<'a> {
    poolguard_snapshot: Option<u32>,
    kind: Option<String>,
    metadata: Option<ListMetadata>,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
    planned_values: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct ListMetadata {
    #[serde(rename = "continue")]
    next_page: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item<'a> {
    api_version: Option<&'a str>,
    kind: Option<&'a str>,
    metadata: Metadata,
    #[serde(borrow)]
    spec: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
}

pub(super) fn parse(text: &str) -> Result<Facts, DumpError> {
    let mut lists = serde_json::Deserializer::from_str(text).into_iter::<List<'_>>();
    let mut parts = Vec::new();
    loop {
        let start = lists.byte_offset();
        let Some(list) = lists.next() else { break };
        let list = list.map_err(|error| unparsed(text, &error))?;
        parts.push(match list.poolguard_snapshot {
            Some(format) => snapshot::read(format, &text[start..lists.byte_offset()])?,
            None => facts_of(list)?,
        });
    }
    if parts.is_empty() {
        return Err(DumpError::Empty);
    }
    Ok(Facts::join(parts))
}

fn unparsed(text: &str, error: &serde_json::Error) -> DumpError {
    match error.classify() {
        _ if !text.trim_start().starts_with('{') => DumpError::NotAnObject,
        Category::Eof => DumpError::Truncated(Position::of(error)),
        Category::Data => DumpError::Misshapen(Position::of(error)),
        _ => DumpError::Syntax(Position::of(error)),
    }
}

fn facts_of(list: List<'_>) -> Result<Facts, DumpError> {
    if list.planned_values.is_some() {
        return Err(DumpError::Plan);
    }
    let items = list.items.ok_or(DumpError::NoList)?;
    if list.metadata.and_then(|metadata| metadata.next_page).is_some_and(|token| !token.is_empty()) {
        return Err(DumpError::OnePage);
    }
    // The API's own lists, such as NodeList, leave the kind off their items.
    let listed_kind = list.kind.as_deref().and_then(|kind| kind.strip_suffix("List")).filter(|kind| !kind.is_empty());
    let mut facts = Facts { has_undated_part: true, ..Facts::default() };
    for (position, json) in items.into_iter().enumerate() {
        let (position, json) = (position + 1, json.get());
        let damaged = |kind: &str| DumpError::BadItem { item: position, kind: kind.to_owned() };
        let item: Item<'_> = serde_json::from_str(json).map_err(|_| damaged("Kubernetes object"))?;
        let kind = item.kind.or(listed_kind).ok_or(DumpError::NoKind { item: position })?;
        add(&mut facts, kind, item, json).ok_or_else(|| damaged(kind))?;
    }
    Ok(facts)
}

fn add(facts: &mut Facts, kind: &str, item: Item<'_>, json: &str) -> Option<()> {
    let Item { metadata, spec, status, api_version, .. } = item;
    // Other groups reuse kind names: a storage system may have a Node of its own.
    let group = api_version.and_then(|version| version.split_once('/')).map(|(group, _)| group);
    let named = |metadata: Metadata| Some(metadata).filter(|metadata| !metadata.name.is_empty());
    match (group, kind) {
        (None, "Node") => facts.nodes.push(part::<NodeSpec>(spec)?.into_fact(named(metadata)?, part(status)?)),
        (None, "Pod") => facts.pods.push(part::<PodSpec>(Some(spec?))?.into_fact(metadata, &part::<Status>(status)?)),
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

fn part<T: Default + DeserializeOwned>(raw: Option<&RawValue>) -> Option<T> {
    raw.map_or(Some(T::default()), |raw| serde_json::from_str(raw.get()).ok())
}
