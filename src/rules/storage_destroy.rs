//! `storage-destroy`: a resource that is no pool is deleted or replaced, and volumes go with it.

use super::messages::{evidence, phrases, pool_loss, procedure, rename, volumes};
use super::repairs::{Choice, NoPatch, RepairRequest};
use super::{
    Analysis, Check, Definition, Detail, Message, ObjectDeletion, Remedy, Role, RootCauses, Rule, Severity, Subject,
    Supersedes, Violation, repairs,
};
use crate::disruption::ObjectKind;
use crate::inventory::{Machine, StorageDeletion};
use crate::profiles::Names;
use crate::simulate::storage::VolumeFate;
use crate::simulate::{AffectedVolume, Caveat};
use crate::terraform::plan::{Action, Address, Resource};
use crate::util::text::{HIDDEN, listed, quoted, shell_word};

pub(super) const RULE: Definition =
    Definition { role: Role::Consequence, supersedes: Supersedes::Nothing, checks: &[Check::Others(check)] };

const RETAIN: &str = r#"-p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'"#;

struct StorageDestroy<'a> {
    deletion: &'a ObjectDeletion<'a>,
}

fn check<'a>(analysis: &'a Analysis<'a>) -> Vec<(Subject<'a>, Violation<'a>)> {
    let found = |deletion: &'a ObjectDeletion<'a>| {
        let violation = Violation::new(Rule::StorageDestroy, severity(deletion)?, StorageDestroy { deletion });
        Some((Subject::Deletion(deletion), violation))
    };
    analysis.deletions.iter().filter_map(found).collect()
}

/// Where the evidence clears what the plan alone would not, a note shows that it was used.
fn severity(deletion: &ObjectDeletion<'_>) -> Option<Severity> {
    let going = deletion.volumes().iter().filter(|volume| volume.outcome.fate != VolumeFate::Retained);
    let by_evidence = going.map(|volume| Severity::error_if(volume.caveat != Some(Caveat::KeptByHelm))).max();
    let by_plan = by_plan(deletion).map(|severity| if deletion.is_settled() { Severity::Note } else { severity });
    by_evidence.max(by_plan)
}

fn by_plan(ObjectDeletion { object, successor, machine, .. }: &ObjectDeletion<'_>) -> Option<Severity> {
    let is_made_again = object.resource.action.creates() || successor.is_some();
    match object.object_kind {
        _ if is_retained_by_plan(object) => Some(Severity::Note),
        ObjectKind::Namespace => Some(Severity::error_if(is_made_again || object.shows_data)),
        _ if machine.is_some() => Some(Severity::error_if(
            object.shows_data && !machine.and_then(|pool| pool.machine.as_ref()).is_some_and(Machine::is_guess),
        )),
        _ => object.shows_data.then_some(Severity::Error),
    }
}

fn is_retained_by_plan(object: &StorageDeletion<'_>) -> bool {
    object.reclaim_policy.as_deref() == Some("Retain")
}

impl Detail for StorageDestroy<'_> {
    fn message(&self, _: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let StorageDestroy { deletion } = *self;
        let (object, resource) = (deletion.object, deletion.object.resource);
        let event = match (deletion.machine, if resource.action == Action::Delete { "deleted" } else { "replaced" }) {
            (Some(machine), _) if object.object_kind == ObjectKind::Attachment => {
                format!("{} is detached from {}", title(object), phrases::title(machine))
            }
            (Some(machine), fate) => format!("{} of {} is {fate}", title(object), phrases::title(machine)),
            (None, fate) => format!("{} is {fate}", title(object)),
        };
        let message = Message {
            highlights: pool_loss::of_forcing(resource, causes),
            evidence: evidence_lines(deletion),
            ..Message::default()
        };
        if deletion.volumes().iter().all(|volume| volume.outcome.fate == VolumeFate::Retained) {
            if is_retained_by_plan(object) {
                let evidence = vec!["The plan shows the volume's reclaim policy, Retain.".to_owned()];
                return Message { summary: format!("{event}, and its data is retained"), evidence, ..message };
            }
            if deletion.is_settled() {
                return Message {
                    summary: format!("{event}, and the cluster shows no volume that is erased with it"),
                    ..message
                };
            }
        }
        let loss = volumes::gravest(deletion.volumes().iter().map(|volume| &volume.outcome));
        let unknown_loss = match object.object_kind {
            _ if object.is_etcd_member => "a member of etcd goes with it",
            ObjectKind::Attachment => "the data on it goes out of the node's reach",
            _ if deletion.machine.is_some() => "the data that the node keeps on it goes too",
            _ => "volumes may go with it",
        };
        Message {
            summary: format!("{event}, and {}", loss.as_deref().unwrap_or(unknown_loss)),
            effect: effect(object).to_owned(),
            fix: match deletion.successor {
                Some(successor) => adopt(object, successor, causes),
                None => procedure::undo(resource, causes).into_iter().chain([keep_data(object)]).collect(),
            },
            at_risk: Some("persistent volumes"),
            ..message
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        let successor = self.deletion.successor.ok_or(NoPatch::NeedsDecision)?;
        repairs::moving(self.deletion.object.resource, successor, &Names::default(), request.context)
    }
}

fn title(object: &StorageDeletion<'_>) -> String {
    let noun = match object.object_kind {
        ObjectKind::Claim => "claim",
        ObjectKind::Volume => "volume",
        ObjectKind::Namespace => "namespace",
        ObjectKind::Release => "release",
        ObjectKind::Crd => "definition",
        ObjectKind::Disk | ObjectKind::Attachment => "disk",
        ObjectKind::Object => object.kind.as_ref().and_then(|kind| kind.rsplit('/').next()).unwrap_or("object"),
    };
    format!("{noun} {}", object.name.public_text().map_or(HIDDEN.to_owned(), |name| quoted(&name)))
}

fn effect(object: &StorageDeletion<'_>) -> &'static str {
    match (object.uninstall, object.object_kind) {
        (Some(uninstall), _) => &uninstall.facts.effect,
        _ if object.is_etcd_member => "The disk holds etcd's data, and the machine that mounts it holds none.",
        (_, ObjectKind::Attachment) => "The disk is pulled from the running node, with no drain. Its data stays.",
        (_, ObjectKind::Disk) if object.machine.is_some() => {
            "The disk is erased with no drain. A storage system on the node probably keeps its replicas there."
        }
        (_, ObjectKind::Claim) => {
            "Once its claim is gone, a volume with the reclaim policy Delete is erased. A new claim of the same name gets an empty one. A pod that mounts it only delays that."
        }
        (_, ObjectKind::Volume) => "With the reclaim policy Delete, the disk goes with its PersistentVolume.",
        (_, ObjectKind::Namespace) => {
            "Kubernetes deletes all that is in the namespace, whoever made it. Each claim's volume is erased if its reclaim policy is Delete."
        }
        (_, ObjectKind::Release) => {
            "Helm deletes the claims that the chart made. Each one's volume is erased if its reclaim policy is Delete."
        }
        (_, ObjectKind::Crd) => {
            "Kubernetes deletes every object of this kind, and the claims that those own. Each one's volume is erased if its reclaim policy is Delete."
        }
        (_, ObjectKind::Object) => {
            "Kubernetes deletes the claims that this object owns. Each one's volume is erased if its reclaim policy is Delete."
        }
        (_, ObjectKind::Disk) => {
            "The disk holds a PersistentVolume's data. No reclaim policy protects it from the cloud's own API."
        }
    }
}

fn evidence_lines(deletion: &ObjectDeletion<'_>) -> Vec<String> {
    if deletion.object.is_etcd_member {
        return vec!["Its tags mark it as a member of etcd.".to_owned()];
    }
    let Some(seen) = &deletion.seen else {
        return vec![match &deletion.object.reclaim_policy {
            Some(policy) => format!("The plan shows the volume's reclaim policy, {policy}."),
            None => "This plan does not show which volumes there are, or their reclaim policies. --kube-context or --cluster tells.".to_owned(),
        }];
    };
    let named = |test: &dyn Fn(&AffectedVolume<'_>) -> bool| {
        listed(seen.volumes.iter().filter(|volume| test(volume)).map(|volume| volume.outcome.name))
    };
    let lists = [
        (
            "The evidence does not say which of the node's disks holds its copy of",
            named(&|volume| volume.caveat == Some(Caveat::DiskInferred)),
        ),
        ("The reclaim policy is Delete for", named(&|volume| volume.reclaim_policy == Some("Delete"))),
        (
            "The reclaim policy Retain leaves the volume, without a claim, for",
            named(&|volume| volume.reclaim_policy == Some("Retain")),
        ),
        (
            "helm.sh/resource-policy: keep holds only if the chart set it, and not if it was added by hand, for",
            named(&|volume| volume.caveat == Some(Caveat::KeptByHelm)),
        ),
        (
            "This plan also changes the reclaim policy from Retain for",
            named(&|volume| volume.caveat == Some(Caveat::PolicyChanges)),
        ),
        (
            "By its name or label, the release seems to have made the object that owns",
            named(&|volume| volume.caveat == Some(Caveat::OwnerInferred)),
        ),
    ];
    let lists =
        lists.into_iter().filter(|(_, names)| !names.is_empty()).map(|(lead, names)| format!("{lead} {names}."));
    let doubts =
        deletion.doubts.iter().map(|doubt| format!("The evidence cannot clear it. {}", evidence::doubt(doubt)));
    let unplaced = (seen.may_hold_more && seen.volumes.is_empty())
        .then(|| "The node holds data, or may, and the evidence does not say on which disk.".to_owned());
    lists.chain(unplaced).chain(doubts).collect()
}

/// How to hand the object to its new address without deleting it.
fn adopt(object: &StorageDeletion<'_>, new: &Resource, causes: &RootCauses<'_>) -> Vec<Remedy> {
    let old = object.resource;
    let type_of = |address: &str| Address::parse(address).map(|address| address.kind);
    if type_of(&old.address) == type_of(&new.address) {
        return rename::steps(old, new, &Names::default(), causes);
    }
    let parts = [object.namespace, object.name].map(|part| part.public_text().filter(|text| !text.is_empty()));
    let id = match parts {
        [namespace, Some(name)] if new.held_in.is_none() => {
            namespace.map_or(name.clone(), |namespace| format!("{namespace}/{name}"))
        }
        _ => "ID".to_owned(),
    };
    vec![Remedy::run(
        format!(
            "{} makes the same object again, as another type, which a moved block may not cross. Import it there, take the old address out of state, and plan again:",
            new.address
        ),
        [
            format!("terraform import {} {}", shell_word(&new.address), shell_word(&id)),
            format!("terraform state rm {}", shell_word(&old.address)),
        ],
    )]
}

fn keep_data(object: &StorageDeletion<'_>) -> Remedy {
    match (object.uninstall, object.object_kind) {
        _ if object.is_etcd_member => {
            Remedy::say("If it is meant, back etcd up, and replace one disk in each apply, with -target.")
        }
        _ if object.machine.is_some() => Remedy::say(
            "If it is meant, take one node at a time: move its replicas to other nodes, drain it, and apply with -target for its disk alone.",
        ),
        (Some(_), _) | (_, ObjectKind::Disk) => Remedy::say(
            "If it is meant, first copy the data to other storage, check the copy, and delete the old volumes. No reclaim policy protects them.",
        ),
        _ => Remedy::run(
            "If it is meant, back the data up, and set each volume's reclaim policy to Retain. Checked with --kube-context or --cluster, the plan then passes:",
            [format!("kubectl patch persistentvolume VOLUME {RETAIN}")],
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::*;

    #[test]
    fn a_reclaim_policy_that_the_plan_shows_counts_for_the_claim_too() {
        let volume = |policy| json!([{ "persistent_volume_reclaim_policy": policy }]);
        let bound_to = |policy| {
            let values = json!({ "metadata": [{ "name": "share" }], "spec": volume(policy) });
            resource("kubernetes_persistent_volume_v1", "share", values)
        };
        let claim = || {
            let values = json!({ "metadata": [{ "name": "data" }], "spec": [{ "volume_name": "share" }] });
            resource("kubernetes_persistent_volume_claim_v1", "data", values).deleted()
        };
        assert_eq!(claim().and(bound_to("Retain")).finds(Rule::StorageDestroy), [(Severity::Note, None)]);
        assert_eq!(claim().and(bound_to("Delete")).finds(Rule::StorageDestroy), [(Severity::Error, None)]);
        let unretained = bound_to("Retain").after("spec", volume("Delete"));
        assert_eq!(claim().and(unretained).finds(Rule::StorageDestroy), [(Severity::Error, None)]);
    }

    #[test]
    fn a_namespace_is_judged_by_the_volumes_in_it() {
        let deleted = |name| namespace(name).deleted();
        assert_eq!(deleted("shop").finds(Rule::StorageDestroy), [(Severity::Warning, None)]);
        assert_eq!(
            deleted("shop").on([node("a", "1", "b"), local_volume("data", "a1")]).finds(Rule::StorageDestroy),
            [(Severity::Error, None)]
        );
        assert_eq!(
            deleted("tools").on([node("a", "1", "b"), local_volume("data", "a1")]).finds(Rule::StorageDestroy),
            [(Severity::Note, None)]
        );
    }
}
