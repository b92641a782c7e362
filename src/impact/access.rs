//! Pools that stay, while the role or mapping by which their nodes join goes.

use std::collections::HashMap;

use super::PoolImpact;
use crate::inventory::{ClusterRef, Grant, Pool, role_name};
use crate::profiles::Truth;
use crate::terraform::plan::{Action, Value};
use crate::util::grouping::grouped;

pub struct AccessLoss<'a> {
    pub grant: &'a Grant<'a>,
    /// Each pool's position, with its role.
    pub pools: Vec<(usize, &'a Value)>,
}

/// `impacts` are those of `pools`.
pub(super) fn lost_access<'a>(
    pools: &'a [Pool<'a>],
    impacts: &[PoolImpact<'_>],
    grants: &'a [Grant<'a>],
) -> Vec<AccessLoss<'a>> {
    let stays = |position: &usize| {
        matches!(pools[*position].action, Action::Keep | Action::Update)
            && !impacts[*position].losses.iter().any(|loss| loss.ends_pool())
    };
    let with_role = |position: usize| {
        let scope = pools[position].scope().as_it_is();
        let role = pools[position]
            .profile
            .attributes
            .role
            .iter()
            .map(|role| role.first(&scope))
            .find(|role| !role.is_empty())?;
        Some((role_name(&role.exposed_text()?).to_owned(), (position, role)))
    };
    let by_role = grouped((0..pools.len()).filter(stays).filter_map(with_role));
    let is_destroyed_object = |grant: &&Grant<'_>| {
        grant.resource.action == Action::Delete
            && grant.profile.list.is_some()
            && !grant.profile.patches
            && !grant.before.is_empty()
    };
    let destroyed: Vec<&str> =
        grants.iter().filter(is_destroyed_object).map(|grant| grant.profile.gives.as_str()).collect();
    let lasting =
        grants.iter().filter(|grant| !(grant.profile.patches && destroyed.contains(&grant.profile.gives.as_str())));
    let givers: HashMap<(&str, &str), Vec<&Grant<'_>>> = grouped(lasting.flat_map(|grant| {
        grant.after.iter().flatten().map(move |role| ((grant.profile.gives.as_str(), role.as_str()), grant))
    }));
    let loses = |grant: &Grant<'_>, role: &str, pool: &Pool<'_>| {
        let cluster = pool.old.cluster.as_ref().map(ClusterRef::short);
        let is_made_up = givers
            .get(&(grant.profile.gives.as_str(), role))
            .is_some_and(|others| others.iter().any(|other| other.is_for(cluster)));
        grant.is_for(cluster) && !is_made_up && pool.scope().any(&grant.profile.unless) != Truth::Yes
    };
    let loss = |grant: &'a Grant<'a>| {
        let taken = grant.before.difference(grant.after.as_ref()?);
        let users = taken.flat_map(|role| {
            by_role.get(role).into_iter().flatten().filter(move |(position, _)| loses(grant, role, &pools[*position]))
        });
        Some(AccessLoss { grant, pools: users.copied().collect() }).filter(|loss| !loss.pools.is_empty())
    };
    grants.iter().filter_map(loss).collect()
}
