//! The words for volumes that go with a resource that is no pool.

use super::causes::RootCauses;
use super::{notices, procedure, removal, rename, volumes};
use crate::finding::{AtRisk, Message, Remedy};
use crate::inventory::{Forcing, StorageDeletion};
use crate::profiles::Names;
use crate::profiles::storage::ObjectKind;
use crate::rules::ObjectDeletion;
use crate::simulate::storage::VolumeFate;
use crate::simulate::{AffectedVolume, Caveat};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Action, Address, Path, Resource, diff};
use crate::util::text::{HIDDEN, listed, quoted, shell_word};

const RETAIN: &str = r#"-p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'"#;

pub fn storage_destroy(deleted_volumes: &ObjectDeletion<'_>, causes: &RootCauses<'_>) -> Message {
    let (deletion, resource) = (deleted_volumes.object, deleted_volumes.object.resource);
    let forcing = Forcing::all_of(resource);
    let changes = diff(&Path::default(), &resource.before, &resource.after);
    let highlights = forcing.iter().flat_map(|forcing| {
        Highlight::all_at(&forcing.path, resource.before.at(&forcing.path), &changes, "forces replacement")
    });
    let event =
        format!("{} is {}", title(deletion), if resource.action == Action::Delete { "deleted" } else { "replaced" });
    let words = Message {
        highlights: removal::or_whole_resource(highlights.collect(), &removal::why(resource, &forcing, causes)),
        evidence: evidence(deleted_volumes),
        ..Message::default()
    };
    let is_harmless = deleted_volumes.is_settled()
        && deleted_volumes.volumes().iter().all(|hit| hit.outcome.fate == VolumeFate::Retained);
    if is_harmless {
        return Message {
            summary: format!("{event}, and the cluster shows no volume that is erased with it"),
            ..words
        };
    }
    let loss = volumes::gravest(deleted_volumes.volumes().iter().map(|hit| &hit.outcome));
    Message {
        summary: format!("{event}, and {}", loss.as_deref().unwrap_or("volumes may go with it")),
        effect: effect(deletion).to_owned(),
        fix: match deleted_volumes.successor {
            Some(successor) => adopt(deletion, successor, causes),
            None => procedure::undo(resource, causes).into_iter().chain([keep_data(deletion)]).collect(),
        },
        at_risk: Some("persistent volumes"),
        ..words
    }
}

pub fn stakes(deleted_volumes: &ObjectDeletion<'_>) -> AtRisk {
    let outcomes = || deleted_volumes.volumes().iter().map(|hit| &hit.outcome);
    AtRisk {
        data_lost: volumes::lost(outcomes()),
        volumes: outcomes().map(volumes::row).collect(),
        ..AtRisk::default()
    }
}

fn title(deletion: &StorageDeletion<'_>) -> String {
    let noun = match deletion.object_kind {
        ObjectKind::Claim => "claim",
        ObjectKind::Volume => "volume",
        ObjectKind::Namespace => "namespace",
        ObjectKind::Release => "release",
        ObjectKind::Crd => "definition",
        ObjectKind::Disk => "disk",
        ObjectKind::Object => deletion.kind.as_ref().and_then(|kind| kind.rsplit('/').next()).unwrap_or("object"),
    };
    format!("{noun} {}", deletion.name.public_text().map_or(HIDDEN.to_owned(), |name| quoted(&name)))
}

fn effect(deletion: &StorageDeletion<'_>) -> &'static str {
    match (deletion.uninstall, deletion.object_kind) {
        (Some(uninstall), _) => &uninstall.facts.effect,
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

fn evidence(deleted_volumes: &ObjectDeletion<'_>) -> Vec<String> {
    let Some(seen) = &deleted_volumes.seen else {
        return vec!["A plan does not show which volumes there are, or their reclaim policies. --kube-context or --cluster tells.".to_owned()];
    };
    let named = |test: &dyn Fn(&AffectedVolume<'_>) -> bool| {
        listed(seen.volumes.iter().filter(|hit| test(hit)).map(|hit| hit.outcome.name))
    };
    let lists = [
        ("The reclaim policy is Delete for", named(&|hit| hit.reclaim_policy == Some("Delete"))),
        (
            "The reclaim policy Retain leaves the volume, without a claim, for",
            named(&|hit| hit.reclaim_policy == Some("Retain")),
        ),
        (
            "helm.sh/resource-policy: keep holds only if the chart set it, and not if it was added by hand, for",
            named(&|hit| hit.caveat == Some(Caveat::KeptByHelm)),
        ),
        (
            "This plan also changes the reclaim policy from Retain for",
            named(&|hit| hit.caveat == Some(Caveat::PolicyChanges)),
        ),
        (
            "By its name or label, the release seems to have made the object that owns",
            named(&|hit| hit.caveat == Some(Caveat::OwnerInferred)),
        ),
    ];
    let lists =
        lists.into_iter().filter(|(_, names)| !names.is_empty()).map(|(lead, names)| format!("{lead} {names}."));
    let doubts =
        deleted_volumes.doubts.iter().map(|doubt| format!("The evidence cannot clear it. {}", notices::doubt(doubt)));
    lists.chain(doubts).collect()
}

/// How to hand the object to its new address without deleting it.
fn adopt(deletion: &StorageDeletion<'_>, new: &Resource, causes: &RootCauses<'_>) -> Vec<Remedy> {
    let old = deletion.resource;
    let type_of = |address: &str| Address::parse(address).map(|address| address.kind);
    if type_of(&old.address) == type_of(&new.address) {
        return rename::steps(old, new, &Names::default(), causes);
    }
    let parts = [deletion.namespace, deletion.name].map(|part| part.public_text().filter(|text| !text.is_empty()));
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

fn keep_data(deletion: &StorageDeletion<'_>) -> Remedy {
    match (deletion.uninstall, deletion.object_kind) {
        (Some(_), _) | (_, ObjectKind::Disk) => Remedy::say(
            "If it is meant, first copy the data to other storage, check the copy, and delete the old volumes. No reclaim policy protects them.",
        ),
        _ => Remedy::run(
            "If it is meant, back the data up, and set each volume's reclaim policy to Retain. Checked with --kube-context or --cluster, the plan then passes:",
            [format!("kubectl patch persistentvolume VOLUME {RETAIN}")],
        ),
    }
}
