//! Why a value changes: follows the plan's references to what really differs.

mod moves;
mod reach;
mod trace;

use std::collections::HashMap;
use std::rc::Rc;

use moves::SharedMoves;
pub use moves::{Move, MoveProblem, Renaming};
pub use reach::Locals;
use trace::Tracer;

use crate::terraform::plan::{Action, Change, CreatedAndDeleted, Graph, Instance, Path, Plan, Resource, Secrets};

/// What a change comes from, where that is outside its resource.
#[derive(Clone)]
pub struct Upstream {
    pub source: UpstreamSource,
    pub basis: UpstreamBasis,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum UpstreamBasis {
    /// The plan lacks the reference, and the values only fit.
    Likeness,
    Reference,
}

#[derive(Clone)]
pub enum UpstreamSource {
    /// The other resource's own changes.
    Edit { resource: Rc<Resource>, changes: Vec<Change> },
    /// A resource that is new, or is made again with no edit of its own.
    Made(Rc<Resource>),
    /// A data source that is read only at apply.
    Deferred { data: String, wait: Wait },
    /// A data source that returns the new value of `change`, whose argument uses the variables `inputs`.
    LookedUp { data: String, change: Change, inputs: Vec<String> },
}

/// Why a data source is read only at apply.
#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    /// `holder` is the data source or a module call around it.
    DependsOn {
        holder: String,
        on: Vec<String>,
    },
    ChangedReference,
    UnknownArgument,
    Unstated,
}

#[derive(Default)]
pub struct Causes {
    upstreams: HashMap<String, Vec<(Path, Upstream)>>,
    created_and_deleted: CreatedAndDeleted,
    shared_moves: SharedMoves,
}

impl Causes {
    /// Of each of `resources` that changes.
    pub fn of<'r>(
        plan: &Plan<'_>,
        secrets: &Secrets,
        resources: impl Iterator<Item = &'r Resource> + Clone,
        locals: &Locals<'_>,
    ) -> Causes {
        let graph = Graph::new(plan, secrets);
        let tracer = Tracer::new(&graph, locals);
        let deletes = resources.clone().any(|resource| resource.action == Action::Delete);
        let upstreams = |resource: &Resource| match resource.action {
            Action::Update | Action::Replace { .. } => tracer.upstreams(resource),
            // It may be a deleted one under a new address.
            Action::Create if deletes => tracer.unknowns(resource),
            _ => Vec::new(),
        };
        let all =
            resources.map(|resource| (resource, upstreams(resource))).filter(|(_, upstreams)| !upstreams.is_empty());
        Causes {
            upstreams: all.map(|(resource, upstreams)| (resource.address.clone(), upstreams)).collect(),
            created_and_deleted: if deletes { plan.created_and_deleted() } else { CreatedAndDeleted::default() },
            shared_moves: SharedMoves::default(),
        }
    }

    /// Empty where the change is the resource's own, or nothing is known.
    pub fn behind(&self, resource: &Resource, path: &Path) -> Vec<&Upstream> {
        let upstreams = self.upstreams.get(&resource.address).into_iter().flatten();
        upstreams.filter(|(own, _)| own.overlaps(path)).map(|(_, upstream)| upstream).collect()
    }

    /// The outermost module instance that goes as a whole with a deleted resource, and of which nothing seems to move.
    pub fn module_ended_with(&self, resource: &Resource) -> Option<String> {
        let modules = &resource.parsed_address.as_ref()?.modules;
        let plan = &self.created_and_deleted;
        let moves_some = |module: &[Instance]| {
            let mut inside = plan.deleted.inside(module).take(moves::MOST_NEIGHBOURS);
            inside.any(|(address, name)| plan.creates_namesake(address, name))
        };
        let ended = (1..=modules.len())
            .map(|depth| &modules[..depth])
            .find(|module| plan.ends(module) && !moves_some(module))?;
        Some(crate::terraform::plan::ModuleAddress(ended).to_string())
    }

    /// The resources that the plan deletes beside a deleted one, and that this one names.
    pub fn deleted_beside(&self, resource: &Resource) -> Vec<String> {
        let Some(address) = &resource.parsed_address else { return Vec::new() };
        let values = resource.before.to_string();
        let beside = self.created_and_deleted.deleted.inside(&address.modules).take(moves::MOST_NEIGHBOURS);
        let named = beside.filter(|(other, name)| {
            other.kind != address.kind && name.as_ref().is_some_and(|name| values.contains(name))
        });
        named.map(|(other, _)| other.to_string()).collect()
    }
}
