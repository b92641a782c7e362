//! Rewrites a resource that asks the service to resize or delete a pool as that change of the pool.

use super::links::Links;
use super::select::Typed;
use crate::profiles::Sides;
use crate::profiles::profile::{PoolProfile, Requested};
use crate::terraform::plan::{Action, Resource, Step, Value};

pub(super) fn carry_out(resources: &mut [Typed]) {
    let links = Links::new(resources.iter().map(|typed| &typed.resource));
    let rewritten = resources.iter().enumerate().filter_map(|(position, typed)| {
        Some((position, typed.profile.pools.iter().find_map(|profile| values(&typed.resource, profile, &links))?))
    });
    for (position, (before, after)) in rewritten.collect::<Vec<_>>() {
        (resources[position].resource.before, resources[position].resource.after) = (before, after);
    }
}

/// A request acts when it is made or changed. Deleting it takes nothing back.
pub(super) fn action(planned: Action, does: Requested) -> Option<Action> {
    let acts = planned.creates() || planned == Action::Update;
    acts.then_some(match does {
        Requested::Resize => Action::Update,
        Requested::Delete => Action::Delete,
    })
}

/// The pool's values with the request's laid over them: first without the requested count, and then with it.
fn values<'a>(resource: &'a Resource, profile: &'a PoolProfile, links: &Links<'a>) -> Option<(Value, Value)> {
    let request = profile.order.as_ref().filter(|request| action(resource.action, request.does).is_some())?;
    let Value::Map(requested) = resource.after.exposed() else { return None };
    let linked = links.of(profile, Sides { before: &resource.after, after: &resource.after });
    let mut after = match linked
        .iter()
        .find(|link| Some(link.name) == request.to.as_deref())
        .map(|link| link.resource.before.exposed())
    {
        Some(Value::Map(pool)) => pool.clone(),
        _ => Default::default(),
    };
    let count = profile.attributes.count.0.first().map(|count| count.path());
    let count = count.as_ref().and_then(|path| path.0.first()).and_then(Step::key);
    let is_told = |(key, value): &(&String, &Value)| {
        Some(key.as_str()) == count || *key != "id" && !value.is_empty() && !value.holds_unknown()
    };
    after.extend(requested.iter().filter(is_told).map(|(key, value)| (key.clone(), value.clone())));
    let mut before = after.clone();
    before.retain(|key, _| Some(key.as_str()) != count);
    Some((Value::Map(before), Value::Map(after)))
}
