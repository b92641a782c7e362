//! The counts of `--live-count`, and the pools that they name.

use std::collections::BTreeMap;

use crate::inventory::Pool;
use crate::report::Failure;
use crate::terraform::plan::Action;
use crate::util::text;

/// The counts of `--live-count`, and how many pools of the run each has named.
pub struct LiveCounts {
    stated: BTreeMap<String, (u64, usize)>,
    /// The names that could have been meant; kept only while there is something to suggest for.
    handles: Vec<String>,
}

/// A count is of the pool that runs under the address, never of a deposed one beside it.
fn stated_names(pool: &Pool<'_>) -> Vec<String> {
    let mut names = pool.names();
    names.retain(|_| {
        pool.resource.deposed.is_none() && !(pool.declared_in.is_cluster_resource() && pool.action == Action::Create)
    });
    names
}

impl LiveCounts {
    pub fn new(given: &[(String, u64)]) -> LiveCounts {
        let mut stated: BTreeMap<String, (u64, usize)> = BTreeMap::new();
        for (address, count) in given {
            let highest = &mut stated.entry(address.clone()).or_default().0;
            *highest = (*highest).max(*count);
        }
        LiveCounts { stated, handles: Vec::new() }
    }

    pub fn note_plan(&mut self, pools: &[Pool<'_>]) {
        for name in pools.iter().filter(|_| !self.stated.is_empty()).flat_map(stated_names).collect::<Vec<_>>() {
            self.stated.get_mut(&name).into_iter().for_each(|(_, uses)| *uses += 1);
            self.handles.push(name);
        }
    }

    pub fn of(&self, pool: &Pool<'_>) -> Option<u64> {
        stated_names(pool).iter().filter_map(|name| self.stated.get(name)).map(|(count, _)| *count).max()
    }

    /// A count that names no pool is a slip, and one that names several could clear the wrong one.
    pub fn failures(&self, all_plans_were_read: bool) -> impl Iterator<Item = Failure> {
        self.stated.iter().filter_map(move |(address, (_, uses))| {
            let handles = || self.handles.iter().map(String::as_str);
            let flag = format!("--live-count {address}");
            match uses {
                0 if all_plans_were_read => {
                    let meant = handles()
                        .find(|handle| handle.ends_with(address))
                        .or_else(|| text::closest(address, handles()))
                        .map(|meant| format!("did you mean {}?", text::shell_word(meant)));
                    Some(Failure::new(flag, "names no pool of the plan", meant.as_deref()))
                }
                0 | 1 => None,
                _ => Some(Failure::new(
                    flag,
                    format!("names {uses} pools"),
                    Some("check such plans one at a time; a pool inside a cluster resource is ADDRESS/NAME"),
                )),
            }
        })
    }
}
