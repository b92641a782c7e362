//! How sentences name pools, counts and settings.

use crate::impact::Loss;
use crate::inventory::live_nodes::CountSource;
use crate::inventory::{DeclaredIn, Forcing, Pool, Remark};
use crate::profiles::{AttributeOwner, Setting};
use crate::rules::PoolChange;
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::Path;
use crate::util::text;
use crate::util::text::{HIDDEN, listed};

pub fn noun(pool: &Pool<'_>) -> &'static str {
    if pool.profile.single_node { "node" } else { "pool" }
}

pub fn title(pool: &Pool<'_>) -> String {
    match pool.name().public_text().filter(|_| pool.declared_in != DeclaredIn::Request || pool.profile.called.is_none())
    {
        Some(name) => format!("{} {}", noun(pool), text::quoted(&text::shortened(&name, 80))),
        None => pool.profile.called.clone().unwrap_or_else(|| format!("this {}", noun(pool))),
    }
}

pub fn number(pool: &Pool<'_>, number: u64) -> String {
    if pool.hides_numbers() { HIDDEN.to_owned() } else { number.to_string() }
}

pub fn nodes(pool: &Pool<'_>, count: u64) -> String {
    text::counted(number(pool, count), "node")
}

/// `its 3 nodes`, `up to 10 nodes` or `all its nodes`, as far as the count is known.
pub fn all_nodes(pool_change: &PoolChange<'_>) -> String {
    let (pool, live) = (pool_change.pool, pool_change.live_nodes.count);
    match (live.basis, live.known(), live.all()) {
        _ if pool.profile.single_node => "the node".to_owned(),
        (_, Some(count), _) => format!("its {}", nodes(pool, count)),
        (CountSource::Assumed, _, Some(count)) => format!("all its nodes ({} in state)", number(pool, count)),
        (CountSource::Limits, _, Some(high)) => format!("all its nodes (up to {})", number(pool, high)),
        _ => "all its nodes".to_owned(),
    }
}

/// `3 nodes` where the live count is known, and else `up to 3 nodes`.
pub fn some_nodes(pool_change: &PoolChange<'_>, most: Option<u64>) -> String {
    let is_exact = pool_change.live_nodes.count.known().is_some() && pool_change.pool.new.size.sent_total().is_some();
    match most {
        Some(count) if is_exact => nodes(pool_change.pool, count),
        Some(count) => format!("up to {}", nodes(pool_change.pool, count)),
        None => "an unknown number of nodes".to_owned(),
    }
}

/// What is known of the live count, as a sentence.
pub fn live_count(pool_change: &PoolChange<'_>) -> String {
    let (pool, live) = (pool_change.pool, pool_change.live_nodes.count);
    let high = nodes(pool, live.high.unwrap_or(live.low));
    match live.basis {
        CountSource::Cluster => format!("The cluster shows {high} in the pool."),
        CountSource::Stated => format!("--live-count says that the pool holds {high}."),
        CountSource::Refresh if pool.old.size.zone_factor() > 1 => {
            format!("Refresh counted {high}, from the zones' mean rounded down, so there may be a few more.")
        }
        CountSource::Refresh => format!("Refresh counted {high}."),
        CountSource::UnprovenZero => format!(
            "State has {high}, but a plan does not say whether it was refreshed. --live-count or cluster evidence can show that the pool is empty."
        ),
        CountSource::Observed => format!("The cluster evidence shows {high} that may be this pool's."),
        CountSource::Limits if live.high.is_some() => {
            format!("The autoscaler may hold {} to {high}; the plan does not say how many.", number(pool, live.low))
        }
        CountSource::Limits => "The pool is autoscaled, and the plan gives no upper bound on its size.".to_owned(),
        CountSource::Assumed => format!("The pool has a fixed size, so it is assumed to hold the {high} in state."),
        CountSource::SingleNode => "It is a standalone node.".to_owned(),
        CountSource::Unknown if pool.is_imported => {
            "The pool was imported, so the plan does not say how many nodes it holds.".to_owned()
        }
        CountSource::Unknown => "The plan does not say how many nodes the pool holds.".to_owned(),
    }
}

/// `force_update_version = true`
pub fn setting(setting: &Setting) -> String {
    let owner = match &setting.owner {
        AttributeOwner::Own => String::new(),
        AttributeOwner::Cluster => "the cluster's ".to_owned(),
        AttributeOwner::Link(name) => format!("the {}'s ", name.replace('-', " ")),
    };
    format!("{owner}{} = {}", setting.path, setting.value)
}

pub fn remark(remark: &Remark<'_>) -> String {
    let condition = remark.setting.as_ref().map_or("this version of the provider".to_owned(), setting);
    format!("With {condition}, {}.", remark.says)
}

pub fn forcing_paths(forcing: &[Forcing]) -> String {
    listed(forcing.iter().map(|forcing| &forcing.path))
}

pub fn highlights<'p>(pool: &Pool<'_>, paths: impl IntoIterator<Item = &'p Path>, label: &str) -> Vec<Highlight> {
    paths
        .into_iter()
        .take(Highlight::MOST)
        .flat_map(|path| Highlight::all_at(path, pool.value_at(path), &pool.changes, label))
        .collect()
}

/// The attributes that ask for `loss`: the pool's own, or those of another resource.
pub fn loss_highlights(pool: &Pool<'_>, loss: &Loss<'_>, label: &str) -> Vec<Highlight> {
    let Some(edit) = &loss.edit else { return highlights(pool, &loss.paths, label) };
    let elsewhere = Some(edit.resource.address.clone()).filter(|address| *address != pool.resource.address);
    edit.changes
        .iter()
        .take(Highlight::MOST)
        .map(|change| Highlight { elsewhere: elsewhere.clone(), ..Highlight::change(change, label) })
        .collect()
}

/// `version`, or `version in google_container_cluster.main`.
pub fn asking_attributes(pool: &Pool<'_>, losses: &[&Loss<'_>]) -> String {
    let of_loss = |loss: &&Loss<'_>| match &loss.edit {
        Some(edit) => {
            let paths = listed(edit.changes.iter().map(|change| &change.path));
            vec![if edit.resource.address == pool.resource.address {
                paths
            } else {
                format!("{paths} in {}", edit.resource.address)
            }]
        }
        None => loss.paths.iter().map(Path::to_string).collect(),
    };
    listed(losses.iter().flat_map(of_loss))
}

/// The sentences that are there, one after the other.
pub fn sentences<T: AsRef<str>>(parts: impl IntoIterator<Item = T>) -> String {
    let parts: Vec<String> =
        parts.into_iter().map(|part| part.as_ref().to_owned()).filter(|part| !part.is_empty()).collect();
    parts.join(" ")
}
