//! The resources and data sources that an argument gets its value from, through any modules.

use std::collections::HashSet;

use crate::terraform::plan::{Address, Graph, Instance, Mode, Path, Reference, ReferenceHolder};

/// What a local of a module refers to. A plan does not say, and None means that no file does either.
pub type Locals<'l> = dyn Fn(&[Instance], &str) -> Option<Vec<Reference>> + 'l;

const MOST_STEPS: usize = 2000;

pub struct Referenced {
    /// A missing key stands for all instances.
    pub address: Address,
    pub attribute: Option<String>,
}

#[derive(Default)]
pub struct ReferencedResources {
    pub targets: Vec<Referenced>,
    /// The modules in which a reference could not be followed.
    pub gaps: Vec<Vec<Instance>>,
    /// The variables that the argument itself uses.
    pub inputs: Vec<String>,
}

/// A reference, and the module that it is written in.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Use {
    modules: Vec<Instance>,
    reference: Reference,
}

impl ReferencedResources {
    pub fn of(address: &Address, path: &Path, graph: &Graph<'_, '_>, locals: &Locals<'_>) -> ReferencedResources {
        let Some(own) = graph.references(address, path) else {
            return ReferencedResources { gaps: vec![address.modules.clone()], ..ReferencedResources::default() };
        };
        let inputs = own.iter().filter(|reference| reference.name(0) == Some("var"));
        let mut reach = ReferencedResources {
            inputs: inputs.filter_map(|input| input.name(1).map(str::to_owned)).collect(),
            ..ReferencedResources::default()
        };
        let mut pending = uses(own, Some(ReferenceHolder::Resource(address)), &address.modules, graph);
        let mut seen = HashSet::new();
        while let Some(next) = pending.pop().filter(|_| seen.len() < MOST_STEPS) {
            if seen.insert(next.clone()) {
                pending.extend(reach.follow(next, graph, locals));
            }
        }
        reach
    }

    fn follow(&mut self, Use { modules, reference }: Use, graph: &Graph<'_, '_>, locals: &Locals<'_>) -> Vec<Use> {
        let (mode, parts) = match (reference.name(0).unwrap_or_default(), &reference.0[1..]) {
            ("var", [name, ..]) if !modules.is_empty() => {
                let given = graph.argument(&modules, &name.name);
                return uses(given, Some(ReferenceHolder::Call(&modules)), &modules[..modules.len() - 1], graph);
            }
            ("local", [name, ..]) => {
                let found = locals(&modules, &name.name);
                self.gaps.extend(found.is_none().then(|| modules.clone()));
                return uses(found.unwrap_or_default(), None, &modules, graph);
            }
            ("module", [call, output @ ..]) => {
                let inner = [modules.as_slice(), std::slice::from_ref(call)].concat();
                return uses(graph.output(&inner, output.first().map(|name| &*name.name)), None, &inner, graph);
            }
            ("var" | "each" | "count" | "path" | "terraform" | "self" | "ephemeral", _) => return Vec::new(),
            ("data", rest) => (Mode::Data, rest),
            _ => (Mode::Managed, reference.0.as_slice()),
        };
        if let [kind, resource, attribute @ ..] = parts {
            let address = Address { modules, mode, kind: kind.name.clone(), resource: resource.clone() };
            self.targets.push(Referenced { address, attribute: attribute.first().map(|name| name.name.clone()) });
        }
        Vec::new()
    }
}

/// `each.value` stands for what its block repeats over.
fn uses(
    mut all: Vec<Reference>,
    holder: Option<ReferenceHolder<'_>>,
    modules: &[Instance],
    graph: &Graph<'_, '_>,
) -> Vec<Use> {
    let repeats = all.iter().any(|reference| reference.name(0) == Some("each") && reference.name(1) != Some("key"));
    all.extend(holder.filter(|_| repeats).into_iter().flat_map(|holder| graph.repetition(holder)));
    all.into_iter().rev().map(|reference| Use { modules: modules.to_vec(), reference }).collect()
}
