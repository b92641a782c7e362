//! Where the pools of a resource are: in the resource itself, or in a cluster's blocks.

use std::collections::HashSet;

use super::reader::Fault;
use crate::grouping::grouped;
use crate::provider::Sides;
use crate::provider::profile::PoolProfile;
use crate::tfplan::{Action, Path, Resource, Step, Value};

pub(super) struct Declaration<'a> {
    pub profile: &'a PoolProfile,
    pub action: Action,
    pub base: Path,
    pub values: Sides<'a>,
    /// The pool as state had it before refresh.
    pub before_refresh: Option<&'a Value>,
}

/// `cluster_action` is set where the resource is a cluster.
pub(super) fn declarations<'a>(
    resource: &'a Resource,
    profile: &'a PoolProfile,
    cluster_action: Option<Action>,
) -> Result<Vec<Declaration<'a>>, Fault> {
    let Some(block) = &profile.block else {
        let values = Sides { before: &resource.before, after: &resource.after };
        let is_there = cluster_action.is_none() || !profile.attributes.name.first(values.before).is_empty();
        let action = cluster_action.unwrap_or(resource.action);
        let whole = Declaration {
            profile,
            action,
            base: Path::default(),
            values,
            before_refresh: resource.before_refresh.as_ref(),
        };
        return Ok(is_there.then_some(whole).into_iter().collect());
    };
    let (list, action) = (Path::key(block), cluster_action.unwrap_or(resource.action));
    let (old, new) = (resource.before.at(&list), resource.after.at(&list));
    let is_block = |item: &Value| matches!(item.exposed(), Value::Map(_) | Value::Unknown);
    let is_list = |side: &Value| {
        matches!(side.exposed(), Value::List(_) | Value::Null | Value::Unknown) && side.parts().all(is_block)
    };
    if action == Action::Update && !(is_list(old) && is_list(new)) {
        return Err(Fault { path: list, expected: "a list of blocks" });
    }
    let name = |block: &Value| profile.attributes.name.first(block).exposed_text();
    let state = resource.before_refresh.as_ref().map_or(&Value::Null, |state| state.at(&list));
    let [in_old, in_new, in_state] = [old, new, state].map(|blocks| {
        let by_name = grouped(blocks.parts().enumerate().filter_map(|(index, block)| Some((name(block)?, index))));
        move |like: &Value| Some(by_name.get(&name(like)?)?[0])
    });
    let declare = |index: usize, action: Action, before: &'a Value, after: &'a Value| {
        let before_refresh = in_state(before).and_then(|index| state.child(&Step::Index(index)));
        Declaration {
            profile,
            action,
            base: list.child(Step::Index(index)),
            values: Sides { before, after },
            before_refresh,
        }
    };
    let mut found = Vec::new();
    let mut paired = HashSet::new();
    for (old_index, before) in old.parts().enumerate() {
        // A block that keeps its place under another name, or an unknown one, is still that pool.
        let in_place = new.child(&Step::Index(old_index)).filter(|after| in_old(after).is_none()).map(|_| old_index);
        let index = in_new(before).or(in_place);
        paired.extend(index);
        found.push(match index.and_then(|index| Some((index, new.child(&Step::Index(index))?))) {
            Some((index, after)) => declare(index, action, before, after),
            None if action == Action::Update || action.destroys() => {
                declare(old_index, Action::Delete, before, &Value::Null)
            }
            None => declare(old_index, action, before, &Value::Null),
        });
    }
    let added = new.parts().enumerate().filter(|(index, _)| !paired.contains(index));
    found.extend(added.map(|(index, after)| declare(index, Action::Create, &Value::Null, after)));
    Ok(found)
}
