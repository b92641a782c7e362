//! The parts of a pod's spec that the scheduler reads.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::quantity::Quantities;
use super::{Metadata, NodeSelector, Selector, equal_to};
use crate::kubernetes::facts::{Labels, Requirement};
use crate::kubernetes::scheduling_spec::{Amounts, HostPort, PodAffinityTerm, SchedulingSpec, Spread, Toleration};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RawSchedulingSpec {
    node_selector: Option<Labels>,
    affinity: Option<Affinity>,
    tolerations: Option<Vec<WrittenToleration>>,
    topology_spread_constraints: Option<Vec<WrittenSpread>>,
    containers: Option<Vec<Container>>,
    init_containers: Option<Vec<Container>>,
    resources: Option<ResourceRequirements>,
    overhead: Option<Quantities>,
    priority: Option<i64>,
    preemption_policy: Option<String>,
    scheduler_name: Option<String>,
    scheduling_gates: Option<Vec<serde::de::IgnoredAny>>,
    resource_claims: Option<Vec<IgnoredAny>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Affinity {
    node_affinity: Option<Required<NodeSelector>>,
    pod_affinity: Option<Required<Vec<Term>>>,
    pod_anti_affinity: Option<Required<Vec<Term>>>,
}

#[derive(Deserialize)]
struct Required<T> {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    required: Option<T>,
}

/// The API server has merged `matchLabelKeys` into its selector.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Term {
    label_selector: Option<Selector>,
    namespaces: Option<Vec<String>>,
    namespace_selector: Option<Selector>,
    topology_key: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WrittenSpread {
    label_selector: Option<Selector>,
    match_label_keys: Option<Vec<String>>,
    topology_key: String,
    when_unsatisfiable: String,
    max_skew: u32,
    min_domains: Option<u32>,
    node_affinity_policy: Option<String>,
    node_taints_policy: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WrittenToleration {
    key: Option<String>,
    operator: Option<String>,
    value: Option<String>,
    effect: Option<String>,
    toleration_seconds: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    resources: Option<ResourceRequirements>,
    restart_policy: Option<String>,
    ports: Option<Vec<Port>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResourceRequirements {
    requests: Option<Quantities>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Port {
    host_port: Option<u16>,
    protocol: Option<String>,
    #[serde(rename = "hostIP")]
    host_ip: Option<String>,
}

impl Container {
    fn requests(&self) -> impl Iterator<Item = (&String, &u64)> {
        self.resources.iter().flat_map(|resources| &resources.requests).flat_map(|requests| &requests.0)
    }

    fn is_sidecar(&self) -> bool {
        self.restart_policy.as_deref() == Some("Always")
    }
}

fn combine<'a>(total: &mut Amounts, more: impl IntoIterator<Item = (&'a String, &'a u64)>, by: fn(u64, u64) -> u64) {
    for (resource, amount) in more {
        let own = total.entry(resource.clone()).or_default();
        *own = by(*own, *amount);
    }
}

impl RawSchedulingSpec {
    pub fn into_fact(mut self, metadata: &Metadata, owner: (String, String)) -> SchedulingSpec {
        let affinity = self.affinity.take().unwrap_or_default();
        let terms = |terms: Option<Required<Vec<Term>>>| terms.and_then(|terms| terms.required).unwrap_or_default();
        let (attracting, repelling) = (terms(affinity.pod_affinity), terms(affinity.pod_anti_affinity));
        let pod_terms = |terms: Vec<Term>| terms.into_iter().filter_map(|term| term.into_fact(metadata)).collect();
        // A DaemonSet's controller puts each pod's own node in the place of the affinity.
        let node_affinity =
            affinity.node_affinity.and_then(|affinity| affinity.required).filter(|_| owner.0 != "DaemonSet");
        SchedulingSpec {
            labels: metadata.labels.clone(),
            owner,
            requests: self.requests(),
            host_ports: self.host_ports(),
            node_terms: node_terms(equal_to(self.node_selector), node_affinity),
            tolerations: self.tolerations.into_iter().flatten().map(WrittenToleration::into_fact).collect(),
            selects_namespaces: attracting.iter().chain(&repelling).any(Term::selects_namespaces),
            attracted_by: pod_terms(attracting),
            repelled_by: pod_terms(repelling),
            spreads: self
                .topology_spread_constraints
                .into_iter()
                .flatten()
                .filter_map(|spread| spread.into_fact(metadata))
                .collect(),
            priority: self.priority.unwrap_or(0),
            may_preempt: self.preemption_policy.as_deref() != Some("Never"),
            // Whoever has set a gate decides when the pod is scheduled.
            has_other_scheduler: self.scheduling_gates.is_some_and(|gates| !gates.is_empty())
                || self.scheduler_name.is_some_and(|name| name != "default-scheduler"),
            has_resource_claim: self.resource_claims.is_some_and(|claims| !claims.is_empty()),
        }
    }

    /// The most that it needs at any moment. A sidecar runs beside all that start after it.
    fn requests(&self) -> Amounts {
        let (mut running, mut peak) = (Amounts::new(), Amounts::new());
        for container in self.init_containers.iter().flatten() {
            let mut with_it = running.clone();
            combine(&mut with_it, container.requests(), u64::saturating_add);
            combine(&mut peak, &with_it, u64::max);
            if container.is_sidecar() {
                running = with_it;
            }
        }
        combine(&mut running, self.containers.iter().flatten().flat_map(Container::requests), u64::saturating_add);
        combine(&mut peak, &running, u64::max);
        let of_pod = self.resources.iter().flat_map(|resources| &resources.requests).flat_map(|requests| &requests.0);
        combine(&mut peak, of_pod, |_, of_pod| of_pod);
        combine(&mut peak, self.overhead.iter().flat_map(|overhead| &overhead.0), u64::saturating_add);
        peak
    }

    fn host_ports(&self) -> Vec<HostPort> {
        let sidecars = self.init_containers.iter().flatten().filter(|container| container.is_sidecar());
        let ports =
            self.containers.iter().flatten().chain(sidecars).flat_map(|container| container.ports.iter().flatten());
        let on_host = |port: &Port| {
            Some(HostPort {
                port: port.host_port.filter(|port| *port > 0)?,
                protocol: port.protocol.clone().unwrap_or_else(|| "TCP".to_owned()),
                address: port.host_ip.clone().filter(|address| !["", "0.0.0.0"].contains(&address.as_str())),
            })
        };
        ports.filter_map(on_host).collect()
    }
}

/// The node selector is part of each term of the affinity.
fn node_terms(selector: Vec<Requirement>, affinity: Option<NodeSelector>) -> Vec<Vec<Requirement>> {
    match affinity {
        Some(affinity) => affinity.terms().into_iter().map(|term| [selector.clone(), term].concat()).collect(),
        None if selector.is_empty() => Vec::new(),
        None => vec![selector],
    }
}

impl Term {
    fn selects_namespaces(&self) -> bool {
        self.namespace_selector.clone().is_some_and(|selector| !selector.requirements().is_empty())
    }

    /// None without a selector, when it matches no pod.
    fn into_fact(self, metadata: &Metadata) -> Option<PodAffinityTerm> {
        let listed =
            self.namespaces.filter(|names| !names.is_empty()).unwrap_or_else(|| vec![metadata.namespace.clone()]);
        let namespaces = self.namespace_selector.is_none().then_some(listed);
        Some(PodAffinityTerm {
            namespaces,
            topology_key: self.topology_key,
            selector: self.label_selector?.requirements(),
        })
    }
}

impl WrittenSpread {
    /// None for one that only states a preference.
    fn into_fact(self, metadata: &Metadata) -> Option<Spread> {
        let own = self
            .match_label_keys
            .into_iter()
            .flatten()
            .filter_map(|key| Some((metadata.labels.get(&key)?.clone(), key)));
        let mut selector = self.label_selector.filter(|_| self.when_unsatisfiable == "DoNotSchedule")?.requirements();
        selector.extend(own.map(|(value, key)| Requirement::equal(key, value)));
        Some(Spread {
            max_skew: self.max_skew,
            min_domains: self.min_domains.unwrap_or(1),
            honours_affinity: self.node_affinity_policy.as_deref() != Some("Ignore"),
            honours_taints: self.node_taints_policy.as_deref() == Some("Honor"),
            among: PodAffinityTerm {
                namespaces: Some(vec![metadata.namespace.clone()]),
                topology_key: self.topology_key,
                selector,
            },
        })
    }
}

impl WrittenToleration {
    fn into_fact(self) -> Toleration {
        Toleration {
            key: self.key.unwrap_or_default(),
            value: (self.operator.as_deref() != Some("Exists")).then(|| self.value.unwrap_or_default()),
            effect: self.effect.unwrap_or_default(),
            is_timed: self.toleration_seconds.is_some(),
        }
    }
}
