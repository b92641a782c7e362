//! Profile tables that can match nothing, so that their author is not left thinking a pool is checked.

use std::ops::Range;

use super::condition::Condition;
use super::profile::PoolProfile;
use super::scope::AttributeOwner;

#[derive(Debug)]
pub struct DeadTable {
    pub flaw: TableFlaw,
    /// Of the table's name.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum TableFlaw {
    #[error("no resource type is spelt so")]
    TypeName,
    #[error("format 1 finds no pool in a nested block; set format = 2")]
    NestedBlock,
    #[error("it looks at `{0}`, which is not among its links")]
    NoSuchLink(String),
    #[error("it looks at its cluster, but has no `attributes.cluster` to find that by")]
    NoCluster,
    #[error(
        "a roll's `when` is asked only if the pool itself is updated; name the other resource's attributes with `of` in format 2"
    )]
    RollOnAnotherChange,
    #[error("a `rejected` entry has no attributes")]
    EmptyRejection,
    #[error("a `count-on-update` entry follows one that always holds")]
    UnreachableCount,
}

impl DeadTable {
    /// `text` is the file that the table `name` may be in.
    pub(super) fn is_nested_block(&self, name: &str, text: &str) -> bool {
        matches!(self.flaw, TableFlaw::NestedBlock) && text[self.span.clone()].trim_matches(['"', '\'']) == name
    }
}

pub(super) fn of_cluster(name: &str) -> Option<TableFlaw> {
    (!is_type_name(name)).then_some(TableFlaw::TypeName)
}

pub(super) fn of_pool(kind: &str, pool: &PoolProfile, format: u32) -> Option<TableFlaw> {
    let roll_owners = pool.roll.iter().map(|roll| &roll.of);
    let owners: Vec<&AttributeOwner> = pool.conditions().flat_map(Condition::owners).chain(roll_owners).collect();
    let missing_link = owners.iter().find_map(|owner| match owner {
        AttributeOwner::Link(name) if !pool.all_links().any(|(own, _)| own == name) => Some(name.clone()),
        _ => None,
    });
    let is_in_cluster = pool.block.is_some() || pool.called.is_some();
    let has_cluster = is_in_cluster || !pool.attributes.cluster.is_empty() || pool.attributes.cluster_from.is_some();
    let waits_in_vain = pool.roll.iter().any(|roll| {
        roll.of == AttributeOwner::Own
            && roll.attributes.is_empty()
            && roll.when.iter().any(Condition::is_change_of_another_resource)
    });
    let flaws = [
        // A Kubernetes kind is written with its group.
        (!is_type_name(kind) && !kind.contains('/')).then_some(TableFlaw::TypeName),
        (format == 1 && pool.block.as_ref().is_some_and(|block| block.0.len() > 1)).then_some(TableFlaw::NestedBlock),
        missing_link.map(TableFlaw::NoSuchLink),
        (owners.contains(&&AttributeOwner::Cluster) && !has_cluster).then_some(TableFlaw::NoCluster),
        waits_in_vain.then_some(TableFlaw::RollOnAnotherChange),
        pool.rejected.iter().any(|fact| fact.attributes.is_empty()).then_some(TableFlaw::EmptyRejection),
        pool.count_on_update
            .iter()
            .rev()
            .skip(1)
            .any(|fact| fact.when.is_empty())
            .then_some(TableFlaw::UnreachableCount),
    ];
    flaws.into_iter().flatten().next()
}

fn is_type_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "_-".contains(c))
}
