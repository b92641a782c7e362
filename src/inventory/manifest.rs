//! Puts a Kubernetes object in the place of the resource that holds it.

use crate::profiles::Catalog;
use crate::profiles::dependencies::DEPENDENCIES;
use crate::profiles::profile::ManifestProfile;
use crate::profiles::storage_objects::STORAGE_OBJECTS;
use crate::terraform::plan::{Action, Flaw, Path, PlanError, Resource, Secrets, Step, Value, parse_yaml};

/// Afterwards its type is the object's `group/Kind`. A resource whose YAML does not parse is left as
/// it is, unless it may be a pool that changes or take volumes with it.
pub(super) fn unwrap(
    resource: &mut Resource,
    profile: &ManifestProfile,
    catalog: &Catalog,
    secrets: &Secrets,
) -> Result<(), PlanError> {
    let read = |side: &Value| object(side, profile, secrets);
    let (Some(mut before), Some(mut after)) = (read(&resource.before), read(&resource.after)) else {
        let matters = |kind: String| {
            resource.action.destroys()
                && (STORAGE_OBJECTS.may_hold_data(&kind) || DEPENDENCIES.installer(&kind).is_some())
                || catalog.concerns_pools(&kind)
        };
        let mut sides = [&resource.before, &resource.after].into_iter().filter(|side| **side != Value::Null);
        return match resource.action != Action::Keep && sides.any(|side| stated_kind(side, profile).is_none_or(matters))
        {
            true => Err(PlanError::Malformed {
                address: resource.address.clone(),
                flaw: Flaw::Yaml(profile.object.clone()),
            }),
            false => Ok(()),
        };
    };
    let text = |object: &Value, key| object.at(&Path::key(key)).exposed_text();
    let own_kind = |object: &Value| Some(kind(&text(object, "apiVersion")?, &text(object, "kind")?));
    let Some(kind) = own_kind(&before).or_else(|| stated_kind(&resource.before, profile)).or_else(|| own_kind(&after))
    else {
        return Ok(());
    };
    if resource.action == Action::Delete && !profile.kept_by.first(&resource.before).is_empty() {
        resource.action = Action::Forget;
    }
    let id = profile.id.first(&resource.before);
    for side in [&mut before, &mut after] {
        if let (Value::Map(object), false) = (side, id.is_empty()) {
            object.insert("id".to_owned(), id.clone());
        }
    }
    resource.replace_paths = resource.replace_paths.iter().map(|path| path_in_object(path, &before)).collect();
    resource.before_refresh = None;
    (resource.kind, resource.before, resource.after, resource.held_in) =
        (kind, before, after, Some(profile.object.clone()));
    Ok(())
}

/// Puts the value that a JSON string spells in the string's place.
pub(super) fn decode(resource: &mut Resource, attribute: &str, secrets: &Secrets) {
    for side in [&mut resource.before, &mut resource.after] {
        let Value::Map(object) = side else { continue };
        let Some(held) = object.get_mut(attribute).filter(|held| matches!(held.exposed(), Value::String(_))) else {
            continue;
        };
        let Some(mut value) = held.exposed_text().and_then(|json| parse_yaml(&json)) else { continue };
        if held.is_sensitive() {
            value.conceal()
        } else {
            secrets.conceal_in(&mut value)
        }
        *held = value;
    }
}

/// `karpenter.sh/NodePool`, or `/Namespace` for a kind that has no group.
fn kind(api_version: &str, kind: &str) -> String {
    format!("{}/{kind}", api_version.split_once('/').map_or("", |(group, _)| group))
}

fn stated_kind(side: &Value, profile: &ManifestProfile) -> Option<String> {
    let [api_version, name] =
        [&profile.api_version, &profile.kind].map(|attribute| attribute.as_ref()?.first(side).exposed_text());
    Some(kind(&api_version?, &name?))
}

fn object(side: &Value, profile: &ManifestProfile, secrets: &Secrets) -> Option<Value> {
    let held = side.at(&Path::key(&profile.object));
    let Value::String(yaml) = held.exposed() else { return Some(held.clone()) };
    // The copy may equal the whole text, which the provider marks, and is hidden for that alone.
    let copy = profile.public_copy.as_ref().map(|copy| parse_yaml(&side.at(&Path::key(copy)).exposed_text()?));
    let mut object = parse_yaml(yaml).or_else(|| copy.clone()?.filter(|copy| matches!(copy, Value::Map(_))))?;
    match copy {
        Some(copy) => object.conceal_beyond(&copy.unwrap_or_default()),
        None if held.is_sensitive() => object.conceal(),
        None => {}
    }
    secrets.conceal_in(&mut object);
    Some(object)
}

/// The resource's attribute `name` is the object's `metadata.name`, and `manifest.spec` its `spec`.
fn path_in_object(path: &Path, object: &Value) -> Path {
    let in_metadata = Path::key("metadata").join(path);
    match path.0.as_slice() {
        [Step::Key(_)] if *object.at(&in_metadata) != Value::Null => in_metadata,
        [_, rest @ ..] if !rest.is_empty() => Path(rest.to_vec()),
        _ => path.clone(),
    }
}
