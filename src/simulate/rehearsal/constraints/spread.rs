//! Topology spread constraints that forbid a skew.
//!
//! The counts are kept up to date as pods and nodes come and go, so that a placement never counts nodes.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{selector, taints};
use crate::kubernetes::NodeId;
use crate::kubernetes::facts::Requirement;
use crate::kubernetes::scheduling_spec::{SchedulingSpec, Spread, Toleration};
use crate::simulate::rehearsal::nodes::SimulatedNode;
use crate::simulate::rehearsal::pod_set::{Interner, PodClass, TermId};

/// A position among the values of one topology key.
type DomainId = usize;

/// The nodes that a constraint counts, by their domain. Most constraints of a cluster share a few of these.
struct Topology {
    domain_of: Vec<Option<DomainId>>,
    is_eligible: Vec<bool>,
    skips_cordoned: bool,
}

/// All that decides which nodes a constraint counts.
#[derive(PartialEq, Eq, Hash)]
struct TopologyKey<'a> {
    key: &'a str,
    all_keys: Vec<&'a str>,
    node_terms: Option<&'a [Vec<Requirement>]>,
    tolerations: Option<&'a [Toleration]>,
}

/// The pods that match one term, on the nodes of one topology.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Counter {
    term: TermId,
    topology: usize,
}

/// What all trials share.
#[derive(Default)]
pub struct SpreadIndex {
    topologies: Vec<Topology>,
    counters: Vec<Counter>,
    counters_by_term: HashMap<TermId, Vec<usize>>,
}

impl SpreadIndex {
    /// Also tells each class the counter of each of its constraints.
    pub(in crate::simulate::rehearsal) fn of(classes: &mut [PodClass<'_>], nodes: &[SimulatedNode]) -> SpreadIndex {
        let (mut topologies, mut counters) = (Interner::default(), Interner::default());
        for class in classes {
            let scheduling = class.scheduling;
            for (spread, term) in scheduling.spreads.iter().zip(&class.spread_among) {
                let topology = topologies
                    .position(TopologyKey::of(scheduling, spread), || Topology::of(scheduling, spread, nodes));
                let counter = Counter { term: *term, topology };
                class.spread_counters.push(counters.position(counter, || counter));
            }
        }
        let mut index =
            SpreadIndex { topologies: topologies.items, counters: counters.items, ..SpreadIndex::default() };
        for (position, counter) in index.counters.iter().enumerate() {
            index.counters_by_term.entry(counter.term).or_default().push(position);
        }
        index
    }
}

impl<'a> TopologyKey<'a> {
    fn of(scheduling: &'a SchedulingSpec, spread: &'a Spread) -> TopologyKey<'a> {
        TopologyKey {
            key: &spread.among.topology_key,
            all_keys: scheduling.spreads.iter().map(|any| any.among.topology_key.as_str()).collect(),
            node_terms: spread.honours_affinity.then_some(&scheduling.node_terms),
            tolerations: spread.honours_taints.then_some(&scheduling.tolerations),
        }
    }
}

impl Topology {
    fn of(scheduling: &SchedulingSpec, spread: &Spread, nodes: &[SimulatedNode]) -> Topology {
        let is_eligible = |node: &SimulatedNode| {
            scheduling.spreads.iter().all(|any| node.labels.contains_key(&any.among.topology_key))
                && (!spread.honours_affinity || selector::admits(scheduling, node))
                && (!spread.honours_taints || taints::untolerated(scheduling, node).is_none())
        };
        let mut domains = Interner::default();
        let values = nodes.iter().map(|node| node.labels.get(&spread.among.topology_key));
        Topology {
            domain_of: values.map(|value| Some(domains.position(value?, || ()))).collect(),
            is_eligible: nodes.iter().map(is_eligible).collect(),
            skips_cordoned: spread.honours_taints,
        }
    }

    /// None if the node does not count.
    fn counted_in(&self, node: NodeId, is_cordoned: bool) -> Option<DomainId> {
        self.domain_of[node].filter(|_| self.is_eligible[node] && !(self.skips_cordoned && is_cordoned))
    }
}

/// How many things each domain has. A domain with none has no entry.
#[derive(Clone, Default)]
struct ByDomain {
    counts: HashMap<DomainId, u32>,
    /// How many domains have each count.
    domains_with: BTreeMap<u32, u32>,
}

impl ByDomain {
    fn of(&self, domain: DomainId) -> u32 {
        self.counts.get(&domain).copied().unwrap_or(0)
    }

    fn change(&mut self, domain: DomainId, by: i32) {
        let old = self.counts.remove(&domain).unwrap_or(0);
        if let Some(others) = self.domains_with.remove(&old).map(|domains| domains - 1).filter(|others| *others > 0) {
            self.domains_with.insert(old, others);
        }
        let new = old.saturating_add_signed(by);
        if new > 0 {
            self.counts.insert(domain, new);
            *self.domains_with.entry(new).or_default() += 1;
        }
    }
}

/// The nodes of each topology and the pods of each counter, at one moment of a trial.
#[derive(Clone)]
pub(in crate::simulate::rehearsal) struct SpreadCounts<'w> {
    index: &'w SpreadIndex,
    nodes: Vec<ByDomain>,
    pods: Vec<ByDomain>,
    /// How often a topology has gained or lost a domain.
    pub domain_changes: u64,
}

impl<'w> SpreadCounts<'w> {
    pub fn new(index: &'w SpreadIndex) -> SpreadCounts<'w> {
        let empty = |length: usize| vec![ByDomain::default(); length];
        SpreadCounts {
            index,
            nodes: empty(index.topologies.len()),
            pods: empty(index.counters.len()),
            domain_changes: 0,
        }
    }

    pub fn count_node(&mut self, node: NodeId, is_cordoned: bool, by: i32) {
        for (topology, nodes) in self.index.topologies.iter().zip(&mut self.nodes) {
            let domains = nodes.counts.len();
            topology.counted_in(node, is_cordoned).into_iter().for_each(|domain| nodes.change(domain, by));
            self.domain_changes += u64::from(nodes.counts.len() != domains);
        }
    }

    pub fn count_pod(&mut self, class: &PodClass<'_>, node: NodeId, is_cordoned: bool, by: i32) {
        let index = self.index;
        for counter in class.member_of.iter().filter_map(|term| index.counters_by_term.get(term)).flatten() {
            let domain = index.topologies[index.counters[*counter].topology].counted_in(node, is_cordoned);
            domain.into_iter().for_each(|domain| self.pods[*counter].change(domain, by));
        }
    }

    /// The term of a constraint that the pod would break on this node.
    pub fn exceeded(&self, class: &PodClass<'_>, node: NodeId) -> Option<TermId> {
        let mut constraints = class.scheduling.spreads.iter().zip(&class.spread_counters);
        constraints.find_map(|(spread, counter)| {
            let (Counter { term, topology }, pods) = (self.index.counters[*counter], &self.pods[*counter]);
            let domains = self.nodes[topology].counts.len();
            let fills_all = pods.counts.len() >= domains && domains >= spread.min_domains as usize;
            let fewest = pods.domains_with.keys().next().copied().filter(|_| fills_all).unwrap_or(0);
            let with_it = |domain: DomainId| pods.of(domain) + u32::from(class.member_of.contains(&term));
            let domain = self.index.topologies[topology].domain_of[node];
            domain.is_none_or(|domain| with_it(domain).saturating_sub(fewest) > spread.max_skew).then_some(term)
        })
    }
}
