//! Of all that an argument refers to, finds what explains its change.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::reach::{Locals, Referenced, ReferencedResources};
use super::{Upstream, UpstreamBasis, UpstreamSource, Wait};
use crate::terraform::plan::{
    Action, Address, Change, Graph, Instance, Mode, ModuleAddress, Path, PathSet, Reason, ReferenceHolder, Resource,
    Value, diff,
};
use crate::util::grouping::grouped;

const MOST_CHANGES: usize = 24;
const MOST_CANDIDATES: usize = 16;
const LONGEST_CHAIN: usize = 6;
/// A shorter value may be in a data source by chance.
const SHORTEST_TELLING: usize = 8;
const LONGEST_SHOWN: usize = 256;
/// The attributes by which one resource names another.
const HANDLES: [&str; 3] = ["id", "name", "arn"];

type ByHandle = HashMap<String, Vec<Rc<Resource>>>;

pub struct Tracer<'t, 'p, 'a> {
    graph: &'t Graph<'p, 'a>,
    locals: &'t Locals<'t>,
    /// Thousands of pools may share one template.
    upstream: RefCell<HashMap<String, Vec<Upstream>>>,
    by_handle: RefCell<HashMap<Vec<Instance>, ByHandle>>,
}

impl<'t, 'p, 'a> Tracer<'t, 'p, 'a> {
    pub fn new(graph: &'t Graph<'p, 'a>, locals: &'t Locals<'t>) -> Self {
        Tracer { graph, locals, upstream: RefCell::default(), by_handle: RefCell::default() }
    }

    pub fn upstreams(&self, resource: &Resource) -> Vec<(Path, Upstream)> {
        self.leads_of(resource, &telling_changes(resource))
    }

    fn leads_of(&self, resource: &Resource, changes: &[Change]) -> Vec<(Path, Upstream)> {
        let of_change = |change: &Change| {
            let path = change.path.clone();
            self.behind(resource, change, 0).into_iter().map(move |upstream| (path.clone(), upstream))
        };
        changes.iter().take(MOST_CHANGES).flat_map(of_change).collect()
    }

    /// Where each unknown argument of a new resource comes from.
    pub fn unknowns(&self, resource: &Resource) -> Vec<(Path, Upstream)> {
        let Some(address) = &resource.parsed_address else { return Vec::new() };
        let mut all = diff(&Path::default(), &Value::Null, &resource.after);
        all.retain(|change| change.after.holds_unknown() && self.graph.references(address, &change.path).is_some());
        self.leads_of(resource, &all)
    }

    fn behind(&self, resource: &Resource, change: &Change, depth: usize) -> Vec<Upstream> {
        let Some(address) = resource.parsed_address.as_ref().filter(|_| depth < LONGEST_CHAIN) else {
            return Vec::new();
        };
        let holder = resource.held_in.as_deref().map(Path::key).unwrap_or_default();
        let reach = ReferencedResources::of(address, &holder.join(&change.path), self.graph, self.locals);
        let asker = TracedChange { resource, address, change, depth };
        let referenced = reach.targets.iter().flat_map(|target| self.in_target(target, &asker, &reach));
        let upstreams: Vec<Upstream> = referenced.collect();
        if !upstreams.is_empty() {
            return upstreams;
        }
        let guessed = reach
            .gaps
            .iter()
            .map(|module| self.in_module(module, &asker, &reach))
            .find(|upstreams| !upstreams.is_empty());
        guessed.unwrap_or_default()
    }

    fn in_target(&self, target: &Referenced, asker: &TracedChange<'_>, reach: &ReferencedResources) -> Vec<Upstream> {
        let change = asker.change;
        if !change.after.holds_unknown() && target.address.mode == Mode::Data {
            let found =
                self.graph.lookups(&target.address).take(MOST_CANDIDATES).find(|(_, result)| is_new_in(result, change));
            return found
                .map(|(data, _)| looked_up(data, change, reach, UpstreamBasis::Reference))
                .into_iter()
                .collect();
        }
        let attribute = target.attribute.as_deref().map(Path::key).unwrap_or_default();
        let upstream = |other: Rc<Resource>| match change.after.holds_unknown() {
            true if other.after.at(&attribute).holds_unknown() => self.of_unknown(&other, asker.depth),
            true => Vec::new(),
            false => {
                let same = diff(&attribute, other.before.at(&attribute), other.after.at(&attribute)).into_iter();
                let same = same.filter(|theirs| theirs.after.same_as(&change.after) && other.action != Action::Create);
                self.of_changes(&other, same.take(1).collect(), asker.depth)
            }
        };
        self.instances(&target.address, asker).into_iter().flat_map(upstream).collect()
    }

    /// Of a block's pending instances, those that the asker may use. A plan leaves out a computed key.
    fn instances(&self, pattern: &Address, asker: &TracedChange<'_>) -> Vec<Rc<Resource>> {
        let own_key = Instance { key: asker.address.resource.key.clone(), ..pattern.resource.clone() };
        let twin = Address { resource: own_key, ..pattern.clone() };
        let twins = self.graph.pending(&twin).filter(|_| pattern.resource.key.is_none() && twin.resource.key.is_some());
        let mut all: Vec<Rc<Resource>> = twins.take(1).collect();
        if all.is_empty() {
            all.extend(self.graph.pending(pattern).take(MOST_CANDIDATES));
        }
        let named = asker.old_handles();
        let is_named = |other: &Rc<Resource>| handles(&other.before).any(|handle| named.contains(&handle));
        if all.iter().any(is_named) {
            all.retain(is_named);
        }
        all
    }

    /// Without a reference, what in the module fits the change.
    fn in_module(&self, module: &[Instance], asker: &TracedChange<'_>, reach: &ReferencedResources) -> Vec<Upstream> {
        if !asker.change.after.holds_unknown() {
            let is_telling = texts(&asker.change.after).iter().any(|text| text.len() >= SHORTEST_TELLING);
            let mut lookups = self.graph.lookups_in(module).take(if is_telling { MOST_CANDIDATES } else { 0 });
            let found = lookups.find(|(_, result)| is_new_in(result, asker.change));
            return found
                .map(|(data, _)| looked_up(data, asker.change, reach, UpstreamBasis::Likeness))
                .into_iter()
                .collect();
        }
        // An id that the resource held is as good as a reference.
        if let Some(named) = self.named_in(module, asker) {
            return self.of_unknown(&named, asker.depth);
        }
        let is_argument = self.graph.references(asker.address, &asker.change.path).is_some() || asker.is_forcing();
        let deferred = self.graph.pending_in(module, Mode::Data).take(if is_argument { 3 } else { 0 });
        deferred.map(|data| Upstream { basis: UpstreamBasis::Likeness, ..self.deferred(&data) }).collect()
    }

    fn named_in(&self, module: &[Instance], asker: &TracedChange<'_>) -> Option<Rc<Resource>> {
        let index = || {
            let pending = self.graph.pending_in(module, Mode::Managed);
            grouped(
                pending
                    .flat_map(|other| handles(&other.before).map(|handle| (handle, other.clone())).collect::<Vec<_>>()),
            )
        };
        let mut by_handle = self.by_handle.borrow_mut();
        let by_handle = by_handle.entry(module.to_vec()).or_insert_with(index);
        let named = asker.old_handles().into_iter().filter_map(|handle| by_handle.get(&handle)).flatten();
        named
            .take(MOST_CANDIDATES)
            .find(|other| other.kind != asker.resource.kind && other.after.holds_unknown())
            .cloned()
    }

    /// Why `other` has values that are unknown until apply.
    fn of_unknown(&self, other: &Rc<Resource>, depth: usize) -> Vec<Upstream> {
        if let Some(known) = self.upstream.borrow().get(&other.address) {
            return known.clone();
        }
        let made = || vec![Upstream { source: UpstreamSource::Made(other.clone()), basis: UpstreamBasis::Reference }];
        let upstreams = match other.action {
            Action::Keep => vec![self.deferred(other)],
            Action::Update => self.of_changes(other, telling_changes(other), depth),
            Action::Replace { .. } => {
                let forcing = telling_changes(other).into_iter().filter(|change| is_forcing(other, &change.path));
                Some(self.of_changes(other, forcing.collect(), depth))
                    .filter(|upstreams| !upstreams.is_empty())
                    .unwrap_or_else(made)
            }
            _ => made(),
        };
        self.upstream.borrow_mut().insert(other.address.clone(), upstreams.clone());
        upstreams
    }

    /// What is behind each of the changes of `other`. Those with nothing behind them are its own.
    fn of_changes(&self, other: &Rc<Resource>, changes: Vec<Change>, depth: usize) -> Vec<Upstream> {
        let (mut upstreams, mut own) = (Vec::new(), Vec::new());
        for change in changes {
            let further = self.behind(other, &change, depth + 1);
            if further.is_empty() && !change.after.holds_unknown() {
                own.push(without_documents(change));
            }
            upstreams.extend(further);
        }
        upstreams.truncate(MOST_CHANGES);
        let edit = (!own.is_empty()).then(|| UpstreamSource::Edit { resource: other.clone(), changes: own });
        edit.map(|source| Upstream { source, basis: UpstreamBasis::Reference }).into_iter().chain(upstreams).collect()
    }

    fn deferred(&self, data: &Resource) -> Upstream {
        let wait = match (data.reason, Address::parse(&data.address).and_then(|address| self.depends_on(&address))) {
            (Reason::ArgumentUnknown, _) => Wait::UnknownArgument,
            (_, Some(wait)) => wait,
            (Reason::DependencyPending, None) => Wait::ChangedReference,
            _ => Wait::Unstated,
        };
        Upstream {
            source: UpstreamSource::Deferred { data: data.address.clone(), wait },
            basis: UpstreamBasis::Reference,
        }
    }

    /// The nearest `depends_on` around a data source that names something which may change.
    fn depends_on(&self, data: &Address) -> Option<Wait> {
        let calls = (1..=data.modules.len()).rev().map(|depth| &data.modules[..depth]);
        let of_calls = calls
            .map(|calls| (ReferenceHolder::Call(calls), ModuleAddress(calls).to_string(), &calls[..calls.len() - 1]));
        let mut holders =
            [(ReferenceHolder::Resource(data), data.to_string(), data.modules.as_slice())].into_iter().chain(of_calls);
        holders.find_map(|(holder, name, module)| {
            let may_change = |target: &String| match Address::parse(target).filter(|target| target.kind != "module") {
                Some(target) => self.graph.pending(&Address { modules: module.to_vec(), ..target }).next().is_some(),
                None => true,
            };
            let in_full =
                |target| if module.is_empty() { target } else { format!("{}.{target}", ModuleAddress(module)) };
            let on: Vec<String> = self.graph.depends_on(holder).into_iter().filter(may_change).map(in_full).collect();
            (!on.is_empty()).then_some(Wait::DependsOn { holder: name, on })
        })
    }
}

/// The change that is being traced.
struct TracedChange<'a> {
    resource: &'a Resource,
    address: &'a Address,
    change: &'a Change,
    depth: usize,
}

impl TracedChange<'_> {
    /// The ids that the old value holds, and those beside it in its block, as beside a template's version.
    fn old_handles(&self) -> Vec<String> {
        let steps = self.change.path.0.len();
        let block =
            Some(self.resource.before.at(&self.change.path.prefix(steps.saturating_sub(1)))).filter(|_| steps > 1);
        let beside = block.into_iter().flat_map(Value::parts).filter(|part| matches!(part.exposed(), Value::String(_)));
        let beside = beside.filter_map(Value::exposed_text).filter(|text| text.len() >= SHORTEST_TELLING);
        texts(&self.change.before).into_iter().chain(beside).take(MOST_CANDIDATES).collect()
    }

    fn is_forcing(&self) -> bool {
        is_forcing(self.resource, &self.change.path)
    }
}

fn is_forcing(resource: &Resource, path: &Path) -> bool {
    resource.replace_paths.iter().any(|forcing| forcing.overlaps(path))
}

/// What forces a replacement comes first. All that a new object computes is unknown, which tells nothing.
fn telling_changes(resource: &Resource) -> Vec<Change> {
    let all = diff(&Path::default(), &resource.before, &resource.after);
    let paths: PathSet<'_> = resource.replace_paths.iter().collect();
    let (forcing, others): (Vec<&Change>, Vec<&Change>) = all.iter().partition(|change| paths.overlaps(&change.path));
    let others = others.into_iter().filter(|change| resource.action == Action::Update || !change.after.holds_unknown());
    forcing.into_iter().chain(others).take(MOST_CHANGES).cloned().collect()
}

fn handles(object: &Value) -> impl Iterator<Item = String> {
    HANDLES.iter().filter_map(|name| object.at(&Path::key(name)).exposed_text()).filter(|text| !text.is_empty())
}

fn texts(value: &Value) -> Vec<String> {
    let own =
        matches!(value.exposed(), Value::String(text) if !text.is_empty()).then(|| value.exposed_text()).flatten();
    own.into_iter().chain(value.parts().flat_map(texts)).collect()
}

/// Whether a data source returns the new value and not the old. With both, somebody chose between them.
fn is_new_in(result: &Value, change: &Change) -> bool {
    let set = |value| texts(value).into_iter().collect::<std::collections::HashSet<String>>();
    let (old, new, returned) = (set(&change.before), set(&change.after), set(result));
    !old.is_empty()
        && !new.is_empty()
        && new.is_subset(&returned)
        && old.difference(&new).all(|gone| !returned.contains(gone))
}

fn looked_up(data: &Address, change: &Change, reach: &ReferencedResources, basis: UpstreamBasis) -> Upstream {
    let source =
        UpstreamSource::LookedUp { data: data.to_string(), change: change.clone(), inputs: reach.inputs.clone() };
    Upstream { source, basis }
}

/// A resource of any type may hold a script or a whole document under any name.
fn without_documents(mut change: Change) -> Change {
    let is_document = |side: &Value| texts(side).iter().any(|text| text.contains('\n') || text.len() > LONGEST_SHOWN);
    if is_document(&change.before) || is_document(&change.after) {
        change.before.conceal();
        change.after.conceal();
    }
    change
}
