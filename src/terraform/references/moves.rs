//! Which `moved` blocks turn a deletion and a creation into a rename.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::{Causes, Upstream, UpstreamSource};
use crate::terraform::plan::{Address, Change, CloudNames, Instance, Key, ModuleAddress, Path, Resource, Step, diff};

/// In a larger module, the resources that merely share it with a pool say nothing of that pool.
pub const MOST_NEIGHBOURS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    pub from: String,
    pub to: String,
}

impl Move {
    /// The lines of its `moved` block.
    pub fn block(&self) -> [String; 4] {
        ["moved {".to_owned(), format!("  from = {}", self.from), format!("  to   = {}", self.to), "}".to_owned()]
    }
}

pub struct Renaming {
    /// The first holds the resource itself.
    pub moves: Vec<Move>,
    /// Whether other resources move with it, and so keep their ids.
    pub has_company: bool,
    pub problem: Option<MoveProblem>,
}

/// Why the moves alone do not keep everything.
#[derive(Clone, Debug, PartialEq)]
pub enum MoveProblem {
    OtherType,
    /// This resource moves too, and gets another name.
    Renames(String),
    /// This resource has no counterpart at the new address.
    Leaves(String),
}

/// What is known of the blocks that move many resources, since each of those asks for it.
#[derive(Default)]
pub(super) struct SharedMoves {
    /// Whether the new name of a block without keys gets exactly the instances of the old one, which ends.
    /// Terraform refuses such a block if the old name stays in use, or if a second one leads to the new name.
    is_complete: RefCell<HashMap<Move, bool>>,
    modules: RefCell<HashMap<Move, Rc<MovedModule>>>,
}

impl SharedMoves {
    fn if_complete(&self, block: Move, is_complete: impl FnOnce() -> bool) -> Option<Move> {
        self.is_complete.borrow_mut().entry(block.clone()).or_insert_with(is_complete).then_some(block)
    }
}

/// A module instance of which everything gets a new address.
struct MovedModule {
    block: Move,
    resources: usize,
    problems: Vec<(Address, MoveProblem)>,
}

impl Causes {
    /// What would still differ once `old` is moved to the address of `new`, as far as the plan tells.
    pub fn left_after(&self, renaming: &Renaming, old: &Resource, new: &Resource) -> Vec<Path> {
        let moves_along = |address: &str| {
            let mut rests = renaming.moves.iter().filter_map(|own| address.strip_prefix(&own.to));
            rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let is_from_elsewhere = |upstream: &&Upstream| match &upstream.source {
            UpstreamSource::Made(made) => !moves_along(&made.address),
            UpstreamSource::Deferred { data, .. } => !moves_along(data),
            UpstreamSource::Edit { .. } | UpstreamSource::LookedUp { .. } => true,
        };
        let may_differ = |change: &Change| match self.behind(new, &change.path).as_slice() {
            _ if !change.after.holds_unknown() => !(change.before.is_empty() && change.after.is_empty()),
            // An id in a dynamic block has no reference. Whatever else is unknown, the provider computes.
            [] => {
                let name = change.path.0.first().and_then(Step::key).unwrap_or_default();
                let is_dynamic =
                    change.path.0.len() > 1 && new.declared.arguments.as_ref().is_some_and(|all| !all.contains(name));
                is_dynamic && !change.before.is_empty() && !renaming.has_company
            }
            upstreams => upstreams.iter().any(is_from_elsewhere),
        };
        diff(&Path::default(), &old.before, &new.after)
            .into_iter()
            .filter(may_differ)
            .map(|change| change.path)
            .collect()
    }

    pub fn renaming(&self, old: &Resource, new: &Resource) -> Option<Renaming> {
        let (from, to) = (old.parsed_address.as_ref()?, new.parsed_address.as_ref()?);
        let own = Move { from: from.to_string(), to: to.to_string() };
        if from.kind != to.kind {
            return Some(Renaming { moves: vec![own], has_company: false, problem: Some(MoveProblem::OtherType) });
        }
        if let Some((old_module, new_module)) = self.moved_module(from, to) {
            let module = self.module_as_moved(old_module, new_module);
            let of_another = module.problems.iter().find(|(address, _)| address != from);
            return Some(Renaming {
                moves: vec![module.block.clone()],
                has_company: module.resources > 1,
                problem: of_another.map(|(_, problem)| problem.clone()),
            });
        }
        let own = self.whole_resource(from, to).unwrap_or(own);
        let pairs = self.moved_alike(from, to);
        let problem = pairs.iter().find_map(|(from, to)| self.problem(from, to));
        let others = pairs.iter().map(|(from, to)| Move { from: from.to_string(), to: to.to_string() });
        Some(Renaming { has_company: !pairs.is_empty(), moves: [own].into_iter().chain(others).collect(), problem })
    }

    fn module_as_moved(&self, from: &[Instance], to: &[Instance]) -> Rc<MovedModule> {
        let own = Move { from: ModuleAddress(from).to_string(), to: ModuleAddress(to).to_string() };
        let problem_of = |address: &Address| {
            let counterpart = Address { modules: [to, &address.modules[from.len()..]].concat(), ..address.clone() };
            self.problem(address, &counterpart).map(|problem| (address.clone(), problem))
        };
        let inside = || self.created_and_deleted.deleted.inside(from).map(|(address, _)| address);
        let mut modules = self.shared_moves.modules.borrow_mut();
        let module = modules.entry(own.clone()).or_insert_with(|| {
            Rc::new(MovedModule {
                block: self.whole_call(from, to).unwrap_or(own),
                resources: inside().count(),
                problems: inside().filter_map(problem_of).collect(),
            })
        });
        Rc::clone(module)
    }

    /// One block for a repeated resource that only got another name. It also moves the instances of other stages.
    fn whole_resource(&self, from: &Address, to: &Address) -> Option<Move> {
        let plan = &self.created_and_deleted;
        let (old, new) = (from.with_key(None), to.with_key(None));
        let is_renamed = from.resource.key.is_some() && from.resource.key == to.resource.key && old != new;
        if !is_renamed || plan.keeps_some_of(from) || plan.keeps_some_of(to) {
            return None;
        }
        let keys = |side: &CloudNames, resource: &Address| -> Vec<Option<Key>> {
            side.instances_of(resource).map(|instance| instance.resource.key.clone()).collect()
        };
        let is_complete =
            || keys(&plan.created, from).is_empty() && keys(&plan.deleted, from) == keys(&plan.created, to);
        let block = Move { from: old.to_string(), to: new.to_string() };
        self.shared_moves.if_complete(block, is_complete)
    }

    /// The same for a repeated module call.
    fn whole_call(&self, from: &[Instance], to: &[Instance]) -> Option<Move> {
        let plan = &self.created_and_deleted;
        let ((old, outer), (new, new_outer)) = (from.split_last()?, to.split_last()?);
        let is_renamed = old.key.is_some() && old.key == new.key && outer == new_outer;
        if !is_renamed || plan.keeps_call(from) || plan.keeps_call(to) {
            return None;
        }
        let follows = |other: &Address| {
            let mut counterpart = other.clone();
            counterpart.modules[outer.len()].name.clone_from(&new.name);
            plan.created.has(&counterpart)
        };
        let keys = |side: &CloudNames, call: &Instance| -> BTreeSet<Option<Key>> {
            side.in_call(outer, &call.name).map(|inner| inner.modules[outer.len()].key.clone()).collect()
        };
        let is_complete = || {
            keys(&plan.created, old).is_empty()
                && keys(&plan.deleted, old) == keys(&plan.created, new)
                && plan.deleted.in_call(outer, &old.name).all(follows)
        };
        let whole = |call: &Instance| ModuleAddress(&[outer, &[Instance::named(&call.name)]].concat()).to_string();
        let block = Move { from: whole(old), to: whole(new) };
        self.shared_moves.if_complete(block, is_complete)
    }

    /// The two module instances, if all of one became the other.
    fn moved_module<'m>(&self, from: &'m Address, to: &'m Address) -> Option<(&'m [Instance], &'m [Instance])> {
        let shared = from.modules.iter().rev().zip(to.modules.iter().rev()).take_while(|(a, b)| a == b).count();
        let outermost_first = (0..=shared).rev().filter(|_| from.resource == to.resource);
        outermost_first
            .map(|inner| (&from.modules[..from.modules.len() - inner], &to.modules[..to.modules.len() - inner]))
            .find(|(old, new)| {
                !old.is_empty()
                    && !new.is_empty()
                    && self.created_and_deleted.ends(old)
                    && self.created_and_deleted.starts(new)
            })
    }

    /// The resources of other types whose module and key change as this one's do.
    fn moved_alike(&self, from: &Address, to: &Address) -> Vec<(Address, Address)> {
        let beside =
            self.created_and_deleted.deleted.inside(&from.modules).map(|(other, _)| other).take(MOST_NEIGHBOURS);
        let alike = beside.filter(|other| {
            other.modules == from.modules && other.kind != from.kind && other.resource.key == from.resource.key
        });
        let paired = alike.map(|other| {
            let resource = Instance { key: to.resource.key.clone(), ..other.resource.clone() };
            (other.clone(), Address { modules: to.modules.clone(), resource, ..other.clone() })
        });
        paired.filter(|(_, new)| self.created_and_deleted.created.has(new)).collect()
    }

    fn problem(&self, from: &Address, to: &Address) -> Option<MoveProblem> {
        match (self.created_and_deleted.deleted.get(from)?, self.created_and_deleted.created.get(to)) {
            (_, None) => Some(MoveProblem::Leaves(from.to_string())),
            (Some(old), Some(Some(new))) if old != new => Some(MoveProblem::Renames(from.to_string())),
            _ => None,
        }
    }
}
