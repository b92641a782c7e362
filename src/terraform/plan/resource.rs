//! One entry of `resource_changes`, with its values as trees.

use super::address::Address;
use super::declared::Declared;
use super::document::Entry;
use super::path::{Path, Step};
use super::refusal::{Flaw, PlanError};
use super::secrets::Secrets;
use super::tree::{self, Raw};
use super::value::Value;
use crate::util::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Also a read, and anything else that leaves the object alone.
    Keep,
    Create,
    Update,
    Replace {
        create_first: bool,
    },
    Delete,
    /// The object leaves the state and keeps running.
    Forget,
    /// A new object is made, and the old one keeps running.
    CreateAndForget,
}

impl Action {
    pub fn destroys(self) -> bool {
        matches!(self, Action::Replace { .. } | Action::Delete)
    }

    pub fn creates(self) -> bool {
        matches!(self, Action::Create | Action::Replace { .. } | Action::CreateAndForget)
    }

    pub(super) fn of(entry: &Entry<'_>) -> Result<Action, PlanError> {
        // Most of a large plan is this, and it is asked more than once.
        if entry.change.actions.is_some_and(|raw| raw.get() == r#"["no-op"]"#) {
            return Ok(Action::Keep);
        }
        let verbs: Option<Vec<&str>> = entry.change.actions.and_then(|raw| serde_json::from_str(raw.get()).ok());
        Ok(match verbs.as_deref().unwrap_or_default() {
            ["no-op" | "read" | "open"] => Action::Keep,
            ["create"] => Action::Create,
            ["update"] => Action::Update,
            ["delete", "create"] => Action::Replace { create_first: false },
            ["create", "delete"] => Action::Replace { create_first: true },
            ["delete"] => Action::Delete,
            ["forget"] => Action::Forget,
            ["create", "forget"] | ["forget", "create"] => Action::CreateAndForget,
            [] => return Err(malformed(entry, Flaw::NoActions)),
            _ => return Err(malformed(entry, Flaw::UnknownAction)),
        })
    }
}

/// Terraform's `action_reason`, as far as it explains a loss or an unknown value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Tainted,
    Requested,
    Triggered,
    BlockRemoved,
    ModuleRemoved,
    InstanceRemoved,
    /// A data source is read at apply, since something that it depends on changes.
    DependencyPending,
    /// A data source is read at apply, since one of its arguments is unknown.
    ArgumentUnknown,
    Unstated,
}

pub struct Resource {
    pub address: String,
    /// None if the address is not one that Terraform writes.
    pub parsed_address: Option<Address>,
    pub kind: String,
    /// The provider's source address, or before Terraform 0.13 its bare name.
    pub provider: String,
    pub action: Action,
    pub reason: Reason,
    pub deposed: Option<String>,
    pub importing: bool,
    pub before: Value,
    pub after: Value,
    pub replace_paths: Vec<Path>,
    /// The values as state had them, where refresh found others. For comparing, never for showing.
    pub before_refresh: Option<Value>,
    pub declared: Declared,
    /// The attribute that holds `before` and `after`, where those are a Kubernetes object inside the resource.
    pub held_in: Option<String>,
}

impl Resource {
    pub(super) fn read(entry: &Entry<'_>, drift: Option<&Entry<'_>>, secrets: &Secrets) -> Result<Resource, PlanError> {
        let change = &entry.change;
        // A value that is secret on one side would give the other away.
        let masks = [tree(entry, change.before_sensitive)?, tree(entry, change.after_sensitive)?];
        let side = |value: Raw<'_>, unknown: Raw<'_>| -> Result<Value, PlanError> {
            let mut value = tree(entry, value)?;
            value.mark_unknown(&tree(entry, unknown)?);
            masks.iter().for_each(|mask| value.mark_sensitive(mask));
            secrets.conceal_in(&mut value);
            Ok(value)
        };
        let action = Action::of(entry)?;
        let (before, after) = (side(change.before, None)?, side(change.after, change.after_unknown)?);
        let is_object = |value: &Value| matches!(value.exposed(), Value::Map(_) | Value::Unknown);
        if action == Action::Update && !(is_object(&before) && is_object(&after)) {
            return Err(malformed(entry, Flaw::OneSidedUpdate));
        }
        let replace_paths = tree(entry, change.replace_paths)?
            .parts()
            .map(|steps| replace_path(steps, &before, &after))
            .collect::<Option<_>>()
            .ok_or_else(|| malformed(entry, Flaw::ReplacePaths))?;
        Ok(Resource {
            address: entry.address.to_string(),
            parsed_address: Address::parse(&entry.address),
            kind: entry.kind.to_string(),
            provider: provider_of(&entry.provider_name, &entry.kind).to_owned(),
            action,
            reason: reason(entry.action_reason.as_deref()),
            deposed: entry.deposed.as_deref().filter(|key| !key.is_empty()).map(str::to_owned),
            importing: change.importing.is_some(),
            before_refresh: drift.map(|drift| side(drift.change.before, None)).transpose()?,
            before,
            after,
            replace_paths,
            declared: Declared::default(),
            held_in: None,
        })
    }
}

/// A type starts with its provider's name, which serves where the plan gives none.
pub(super) fn provider_of<'a>(given: &'a str, kind: &'a str) -> &'a str {
    if given.is_empty() { kind.split('_').next().unwrap_or(kind) } else { given }
}

fn replace_path(steps: &Value, before: &Value, after: &Value) -> Option<Path> {
    let Value::List(steps) = steps else { return None };
    let mut path = Path::default();
    for step in steps {
        let is_hidden = before.at(&path).is_sensitive() || after.at(&path).is_sensitive();
        path.0.push(match step {
            _ if path.0.len() == tree::DEPTH_LIMIT => break,
            Value::String(key) if is_hidden => Step::HiddenKey(key.clone()),
            Value::String(key) => Step::Key(key.clone()),
            Value::Number(index) => Step::Index(index.as_u64()?.try_into().ok()?),
            // An element of a set is named by its value, and the set is place enough.
            _ => break,
        });
    }
    Some(path)
}

fn reason(hint: Option<&str>) -> Reason {
    match hint.unwrap_or_default() {
        "replace_because_tainted" => Reason::Tainted,
        "replace_by_request" => Reason::Requested,
        "replace_by_triggers" => Reason::Triggered,
        "delete_because_no_resource_config" | "delete_because_no_move_target" => Reason::BlockRemoved,
        "delete_because_no_module" => Reason::ModuleRemoved,
        "delete_because_each_key"
        | "delete_because_count_index"
        | "delete_because_wrong_repetition"
        | "delete_because_enabled_false" => Reason::InstanceRemoved,
        "read_because_dependency_pending" => Reason::DependencyPending,
        "read_because_config_unknown" => Reason::ArgumentUnknown,
        _ => Reason::Unstated,
    }
}

fn tree(entry: &Entry<'_>, raw: Raw<'_>) -> Result<Value, PlanError> {
    tree::of(raw).map_err(|error| malformed(entry, error.into()))
}

fn malformed(entry: &Entry<'_>, flaw: Flaw) -> PlanError {
    PlanError::Malformed { address: text::shortened(&entry.address, 200).into_owned(), flaw }
}
