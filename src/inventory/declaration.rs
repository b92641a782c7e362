//! Where the pools of a resource are: in the resource itself, or in a cluster's blocks.

use std::collections::HashSet;

use super::reader::WrongType;
use super::requests;
use crate::profiles::Sides;
use crate::profiles::profile::{Pairing, PoolProfile};
use crate::terraform::plan::{Action, Path, Resource, Step, Value};
use crate::util::grouping::grouped;

pub(super) struct Declaration<'a> {
    pub profile: &'a PoolProfile,
    pub action: Action,
    pub base: Path,
    pub values: Sides<'a>,
    /// The pool as state had it before refresh.
    pub before_refresh: Option<&'a Value>,
}

/// `cluster_action` is set where the resource is a cluster.
pub(super) fn all<'a>(
    resource: &'a Resource,
    profile: &'a PoolProfile,
    cluster_action: Option<Action>,
) -> Result<Vec<Declaration<'a>>, WrongType> {
    let action = cluster_action.unwrap_or(resource.action);
    match &profile.block {
        Some(list) => blocks(resource, profile, list, action),
        None => Ok(whole(resource, profile, action, cluster_action.is_some()).into_iter().collect()),
    }
}

pub(super) fn whole<'a>(
    resource: &'a Resource,
    profile: &'a PoolProfile,
    planned: Action,
    is_cluster: bool,
) -> Option<Declaration<'a>> {
    let values = Sides::of(Some(resource));
    let action = profile.order.as_ref().map_or(Some(planned), |order| requests::action(planned, order.does))?;
    let is_there = !is_cluster || profile.called.is_some() || !profile.attributes.name.first(values.before).is_empty();
    is_there.then(|| Declaration {
        profile,
        action,
        base: Path::default(),
        values,
        before_refresh: resource.before_refresh.as_ref(),
    })
}

fn blocks<'a>(
    resource: &'a Resource,
    profile: &'a PoolProfile,
    list: &Path,
    action: Action,
) -> Result<Vec<Declaration<'a>>, WrongType> {
    let (old, new) = (resource.before.at(list), resource.after.at(list));
    let is_pool = |item: &Value| {
        matches!(item.exposed(), Value::Map(_) | Value::Unknown) || !profile.attributes.name.first(item).is_empty()
    };
    let is_list = |side: &Value| {
        matches!(side.exposed(), Value::List(_) | Value::Null | Value::Unknown) && side.parts().all(is_pool)
    };
    if action == Action::Update && !(is_list(old) && is_list(new)) {
        return Err(WrongType { path: list.clone(), expected: "a list of blocks" });
    }
    let name = |block: &Value| profile.attributes.name.first(block).exposed_text();
    let state = resource.before_refresh.as_ref().map_or(&Value::Null, |state| state.at(list));
    let [in_old, in_new, in_state] = [old, new, state].map(|blocks| {
        let by_name = grouped(blocks.parts().enumerate().filter_map(|(index, block)| Some((name(block)?, index))));
        move |like: &Value| Some(by_name.get(&name(like)?)?[0])
    });
    let partner = |index: usize, before: &Value| {
        let in_place = new.child(&Step::Index(index));
        match profile.pairing {
            Pairing::Position => in_place.map(|_| index),
            // A name that is unknown until apply may be the old one.
            Pairing::Name => in_new(before).or(in_place.filter(|after| name(after).is_none()).map(|_| index)),
            Pairing::NameOrPosition => {
                in_new(before).or(in_place.filter(|after| in_old(after).is_none()).map(|_| index))
            }
        }
    };
    let declare = |index: usize, action: Action, before: &'a Value, after: &'a Value| {
        let in_state = if profile.pairing == Pairing::Position { Some(index) } else { in_state(before) };
        let before_refresh = in_state.and_then(|index| state.child(&Step::Index(index)));
        Declaration {
            profile,
            action,
            base: list.child(Step::Index(index)),
            values: Sides { before, after },
            before_refresh,
        }
    };
    let removed = if action == Action::Update || action.destroys() { Action::Delete } else { action };
    let mut found = Vec::new();
    let mut paired = HashSet::new();
    for (old_index, before) in old.parts().enumerate() {
        let index = partner(old_index, before);
        paired.extend(index);
        found.push(match index.and_then(|index| Some((index, new.child(&Step::Index(index))?))) {
            Some((index, after)) => declare(index, action, before, after),
            None => declare(old_index, removed, before, &Value::Null),
        });
    }
    let added = new.parts().enumerate().filter(|(index, _)| !paired.contains(index));
    found.extend(added.map(|(index, after)| declare(index, Action::Create, &Value::Null, after)));
    Ok(found)
}
