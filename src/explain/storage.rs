//! The words for volumes that go with a resource that is no pool.

use super::story::Story;
use super::{notices, procedure, removal, rename, volumes};
use crate::finding::{Remedy, Stakes, Words};
use crate::inventory::{Disposal, Forcing};
use crate::profiles::Names;
use crate::profiles::disposals::Sort;
use crate::simulate::storage::Fate;
use crate::simulate::{Caveat, Fallout, Hit};
use crate::terraform::highlight::Mark;
use crate::terraform::plan::{Action, Address, Path, Resource, diff};
use crate::util::text::{HIDDEN, listed, quoted, shell_word};

const RETAIN: &str = r#"-p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'"#;

pub fn storage_destroy(fallout: &Fallout<'_>, story: &Story<'_>) -> Words {
    let (disposal, resource) = (fallout.disposal, fallout.disposal.resource);
    let forcing = Forcing::all_of(resource);
    let changes = diff(&Path::default(), &resource.before, &resource.after);
    let marks = forcing.iter().flat_map(|forcing| {
        Mark::all_at(&forcing.path, resource.before.at(&forcing.path), &changes, "forces replacement")
    });
    let event =
        format!("{} is {}", title(disposal), if resource.action == Action::Delete { "deleted" } else { "replaced" });
    let words = Words {
        marks: removal::or_whole_resource(marks.collect(), &removal::why(resource, &forcing, story)),
        evidence: evidence(fallout),
        ..Words::default()
    };
    let is_harmless = fallout.is_settled() && fallout.hits().iter().all(|hit| hit.outcome.fate == Fate::Retained);
    if is_harmless {
        return Words { summary: format!("{event}, and the cluster shows no volume that is erased with it"), ..words };
    }
    let loss = volumes::gravest(fallout.hits().iter().map(|hit| &hit.outcome));
    Words {
        summary: format!("{event}, and {}", loss.as_deref().unwrap_or("volumes may go with it")),
        effect: effect(disposal).to_owned(),
        fix: match disposal.successor {
            Some(successor) => adopt(disposal, successor, story),
            None => procedure::undo(resource, story).into_iter().chain([keep_data(disposal)]).collect(),
        },
        at_risk: Some("persistent volumes"),
        ..words
    }
}

pub fn stakes(fallout: &Fallout<'_>) -> Stakes {
    let outcomes = || fallout.hits().iter().map(|hit| &hit.outcome);
    Stakes {
        data_lost: volumes::lost(outcomes()),
        volumes: outcomes().map(volumes::row).collect(),
        ..Stakes::default()
    }
}

fn title(disposal: &Disposal<'_>) -> String {
    let noun = match disposal.sort {
        Sort::Claim => "claim",
        Sort::Volume => "volume",
        Sort::Namespace => "namespace",
        Sort::Release => "release",
        Sort::Definition => "definition",
        Sort::Disk => "disk",
        Sort::Object => disposal.kind.as_ref().and_then(|kind| kind.rsplit('/').next()).unwrap_or("object"),
    };
    format!("{noun} {}", disposal.name.public_text().map_or(HIDDEN.to_owned(), |name| quoted(&name)))
}

fn effect(disposal: &Disposal<'_>) -> &'static str {
    match (disposal.uninstall, disposal.sort) {
        (Some(uninstall), _) => &uninstall.facts.effect,
        (_, Sort::Claim) => {
            "Once its claim is gone, a volume with the reclaim policy Delete is erased. A new claim of the same name gets an empty one. A pod that mounts it only delays that."
        }
        (_, Sort::Volume) => "With the reclaim policy Delete, the disk goes with its PersistentVolume.",
        (_, Sort::Namespace) => {
            "Kubernetes deletes all that is in the namespace, whoever made it. Each claim's volume is erased if its reclaim policy is Delete."
        }
        (_, Sort::Release) => {
            "Helm deletes the claims that the chart made. Each one's volume is erased if its reclaim policy is Delete."
        }
        (_, Sort::Definition) => {
            "Kubernetes deletes every object of this kind, and the claims that those own. Each one's volume is erased if its reclaim policy is Delete."
        }
        (_, Sort::Object) => {
            "Kubernetes deletes the claims that this object owns. Each one's volume is erased if its reclaim policy is Delete."
        }
        (_, Sort::Disk) => {
            "The disk holds a PersistentVolume's data. No reclaim policy protects it from the cloud's own API."
        }
    }
}

fn evidence(fallout: &Fallout<'_>) -> Vec<String> {
    let Some(seen) = &fallout.seen else {
        return vec!["A plan does not show which volumes there are, or their reclaim policies. --kube-context or --cluster tells.".to_owned()];
    };
    let named = |test: &dyn Fn(&Hit<'_>) -> bool| {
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
    let doubts = seen.doubts.iter().map(|doubt| format!("The evidence cannot clear it. {}", notices::doubt(doubt)));
    lists.chain(doubts).collect()
}

/// How to hand the object to its new address without deleting it.
fn adopt(disposal: &Disposal<'_>, new: &Resource, story: &Story<'_>) -> Vec<Remedy> {
    let old = disposal.resource;
    let type_of = |address: &str| Address::parse(address).map(|address| address.kind);
    if type_of(&old.address) == type_of(&new.address) {
        return rename::steps(old, new, &Names::default(), story);
    }
    let parts = [disposal.namespace, disposal.name].map(|part| part.public_text().filter(|text| !text.is_empty()));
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

fn keep_data(disposal: &Disposal<'_>) -> Remedy {
    match (disposal.uninstall, disposal.sort) {
        (Some(_), _) | (_, Sort::Disk) => Remedy::say(
            "If it is meant, first copy the data to other storage, check the copy, and delete the old volumes. No reclaim policy protects them.",
        ),
        _ => Remedy::run(
            "If it is meant, back the data up, and set each volume's reclaim policy to Retain. Checked with --kube-context or --cluster, the plan then passes:",
            [format!("kubectl patch persistentvolume VOLUME {RETAIN}")],
        ),
    }
}
