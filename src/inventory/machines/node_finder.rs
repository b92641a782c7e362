//! Which of the cluster's Nodes a machine is.

use std::collections::{BTreeSet, HashMap};

use super::description::Whereabouts;
use crate::kubernetes::{Index, NodeId};
use crate::profiles::machines::MACHINES;
use crate::profiles::profile::{PoolProfile, ProviderId};
use crate::terraform::plan::{Path, Value};
use crate::util::grouping::grouped;

/// A group's machines are named after it, with up to so many characters more.
const LONGEST_SUFFIX: usize = 6;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum NodeMatch {
    /// There is no evidence, or it has no such Node.
    #[default]
    None,
    /// The evidence has the Nodes of machines that are made like this one, and none for it.
    Absent,
    /// Only a name or only an address agrees, and those repeat between clusters.
    Doubtful(Vec<NodeId>),
    Certain(Vec<NodeId>),
}

/// A Node's `spec.providerID`, in lower case.
#[derive(Default)]
struct ParsedId {
    scheme: String,
    segments: Vec<String>,
}

pub(super) struct NodeFinder<'i> {
    index: &'i Index<'i>,
    ids: Vec<ParsedId>,
    by_segment: HashMap<String, Vec<NodeId>>,
    /// By each name and address.
    by_place: HashMap<String, Vec<NodeId>>,
}

impl NodeMatch {
    pub fn nodes(&self) -> &[NodeId] {
        match self {
            NodeMatch::Doubtful(nodes) | NodeMatch::Certain(nodes) => nodes,
            NodeMatch::None | NodeMatch::Absent => &[],
        }
    }
}

impl ParsedId {
    fn of(text: &str) -> ParsedId {
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        match MACHINES.evidence.cloudless_schemes.iter().any(|own| own == scheme) {
            true => ParsedId::default(),
            false => ParsedId { scheme: scheme.to_lowercase(), segments: segments(rest).collect() },
        }
    }
}

fn segments(id: &str) -> impl Iterator<Item = String> {
    id.split('/').filter(|segment| !segment.is_empty()).map(str::to_lowercase)
}

impl<'i> NodeFinder<'i> {
    pub fn new(index: &'i Index<'i>) -> NodeFinder<'i> {
        let nodes = &index.facts.nodes;
        let ids: Vec<ParsedId> =
            nodes.iter().map(|node| node.provider_id().map(ParsedId::of).unwrap_or_default()).collect();
        let by_segment =
            ids.iter().enumerate().flat_map(|(node, id)| id.segments.iter().map(move |part| (part.clone(), node)));
        let by_place = nodes.iter().enumerate().flat_map(|(id, node)| {
            let whereabouts = Whereabouts::of(node.addresses.iter().chain([&node.name]).cloned());
            whereabouts.all().map(|place| (place, id)).collect::<Vec<_>>()
        });
        NodeFinder { index, by_segment: grouped(by_segment), by_place: grouped(by_place), ids }
    }

    pub fn find(&self, profile: &PoolProfile, object: &Value, whereabouts: &Whereabouts) -> NodeMatch {
        let spelling = profile.machine.as_ref().and_then(|machine| machine.provider_id.as_ref());
        let own_id = spelling.and_then(|spelling| Some((spelling, own_id(spelling, object)?)));
        let has_id =
            |node: &NodeId| own_id.as_ref().is_some_and(|(spelling, id)| self.has_id(*node, spelling, id, profile));
        let proof = own_id.as_ref().filter(|(spelling, _)| !spelling.is_ambiguous);
        let by_id: Vec<NodeId> = proof.into_iter().flat_map(|(_, id)| self.ending_like(id)).filter(has_id).collect();
        if !by_id.is_empty() {
            return NodeMatch::Certain(by_id);
        }
        let named = if profile.single_node {
            self.at(whereabouts.hostnames.iter().cloned())
        } else {
            self.named_after(whereabouts)
        };
        let addressed = self.at(whereabouts.addresses.iter().map(ToString::to_string));
        // Here the machine's id is known to be no Node's, so a Node with an id of the same cloud is another machine.
        let is_free = |node: &NodeId| proof.is_none_or(|(spelling, _)| self.ids[*node].scheme != spelling.scheme);
        let (certain, doubtful): (Vec<NodeId>, Vec<NodeId>) = (named.union(&addressed).copied().filter(is_free))
            .partition(|node| named.contains(node) && addressed.contains(node) || has_id(node));
        let may_be_here = |node: &NodeId| {
            let scheme = &self.ids[*node].scheme;
            scheme.is_empty() || spelling.is_none_or(|spelling| spelling.scheme == *scheme)
        };
        match Vec::from_iter(doubtful.into_iter().filter(may_be_here)) {
            _ if !certain.is_empty() => NodeMatch::Certain(certain),
            doubtful if doubtful.is_empty() => NodeMatch::None,
            doubtful => NodeMatch::Doubtful(doubtful),
        }
    }

    /// For a type with no profile: its id ends a Node's providerID, and it holds that Node's name or address.
    pub fn find_by_identity(&self, object: &Value) -> Option<NodeId> {
        let id: Vec<String> = segments(&object.at(&Path::key("id")).exposed_text()?).collect();
        let mut with_id = self.ending_like(&id).filter(|node| self.ids[*node].segments.ends_with(&id)).peekable();
        with_id.peek()?;
        let Value::Map(attributes) = object.exposed() else { return None };
        let others = attributes.iter().filter(|(name, _)| *name != "id").flat_map(|(_, value)| texts(value));
        let held = self.at(Whereabouts::of(others).all());
        with_id.find(|node| held.contains(node))
    }

    /// The Nodes whose providerID has the last part of `id`.
    fn ending_like(&self, id: &[String]) -> impl Iterator<Item = NodeId> {
        id.last().and_then(|last| self.by_segment.get(last)).into_iter().flatten().copied()
    }

    /// A machine's id ends the providerID, and a group's stands inside it. Two clouds may use the same number.
    fn has_id(&self, node: NodeId, spelling: &ProviderId, id: &[String], profile: &PoolProfile) -> bool {
        let ParsedId { scheme, segments } = &self.ids[node];
        let is_number = id.iter().all(|part| part.parse::<u64>().is_ok());
        let is_inside = if profile.single_node {
            segments.ends_with(id)
        } else {
            segments.windows(id.len()).any(|part| part == id)
        };
        is_inside && (!is_number || *scheme == spelling.scheme)
    }

    fn at(&self, places: impl Iterator<Item = String>) -> BTreeSet<NodeId> {
        places.filter_map(|place| self.by_place.get(&place)).flatten().copied().collect()
    }

    fn named_after(&self, group: &Whereabouts) -> BTreeSet<NodeId> {
        let is_its = |node: &NodeId| {
            let name = self.index.node(*node).name.split('.').next().unwrap_or_default();
            let mut rests = group.hostnames.iter().filter_map(|prefix| name.strip_prefix(prefix));
            rests.any(|rest| (1..=LONGEST_SUFFIX).contains(&rest.len()))
        };
        (0..self.ids.len()).filter(is_its).collect()
    }
}

/// None if a part is missing.
fn own_id(spelling: &ProviderId, object: &Value) -> Option<Vec<String>> {
    let parts: Vec<String> = spelling.parts.iter().map(|part| part.exposed_text(object)).collect::<Option<_>>()?;
    Some(Vec::from_iter(parts.iter().flat_map(|part| segments(part)))).filter(|id| !id.is_empty())
}

fn texts(value: &Value) -> Vec<String> {
    value.exposed_text().into_iter().chain(value.parts().flat_map(texts)).collect()
}
