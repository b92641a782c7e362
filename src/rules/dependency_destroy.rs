//! `dependency-destroy`: a resource that is no pool goes, and nodes or volumes that stay cannot do without it.

use super::messages::{pool_loss, procedure, rename, volumes};
use super::repairs::{self, Choice, NoPatch, RepairRequest};
use super::{
    Analysis, AtRisk, Check, Definition, Detail, Message, Remedy, Role, RootCauses, Rule, Severity, Subject,
    Supersedes, Violation,
};
use crate::fix::Repair;
use crate::impact::{Holding, LostDependency};
use crate::inventory::{Installed, Removal};
use crate::profiles::dependencies::{DEPENDENCIES, EssentialLevel, HeldAs};
use crate::profiles::{Attribute, Names, Scope, Sides, Truth};
use crate::simulate::AffectedVolume;
use crate::simulate::storage::VolumeFate;
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Action, Path, Reason, diff};
use crate::util::grouping::distinct;
use crate::util::text::{counted, quoted};

pub(super) const RULE: Definition =
    Definition { role: Role::Consequence, supersedes: Supersedes::Nothing, checks: &[Check::Others(check)] };

const MOST_EXPLAINED: usize = 10;
const ANY_EFFECT: &str =
    "A cloud usually refuses to delete what is in use, so apply fails part-way. If it does not, new nodes may fail.";

struct DependencyDestroy<'a> {
    lost: &'a LostDependency<'a>,
    /// Those on the nodes whose disks it encrypts.
    volumes: &'a [AffectedVolume<'a>],
}

fn check<'a>(analysis: &'a Analysis<'a>) -> Vec<(Subject<'a>, Violation<'a>)> {
    let found = |&(lost, volumes): &(&'a LostDependency<'a>, &'a [AffectedVolume<'a>])| {
        let members = lost.pools.iter().map(|position| &analysis.pools[*position]).collect();
        let violation = Violation::new(Rule::DependencyDestroy, severity(lost), DependencyDestroy { lost, volumes });
        (Subject::Other { resource: lost.removal.resource, members }, violation)
    };
    analysis.lost_dependencies.iter().map(found).collect()
}

fn severity(lost: &LostDependency<'_>) -> Severity {
    match lost.removal.installed.as_ref().map(|installed| installed.essential.level) {
        None => Severity::error_if(lost.holdings.iter().any(|holding| holding.is_vital)),
        Some(_) if lost.may_go_with_cluster => Severity::Note,
        Some(EssentialLevel::Note) => Severity::Note,
        Some(EssentialLevel::Warning) => Severity::Warning,
        Some(EssentialLevel::ErrorIfMadeAgain) => Severity::error_if(lost.removal.is_made_again()),
        Some(EssentialLevel::Error) => Severity::Error,
    }
}

impl Detail for DependencyDestroy<'_> {
    fn message(&self, _: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
        let (removal, resource) = (self.lost.removal, self.lost.removal.resource);
        let message = match &removal.installed {
            Some(installed) => self.of_essential(installed),
            None => self.of_held(),
        };
        let switches = || {
            diff(&Path::default(), &resource.before, &resource.after)
                .into_iter()
                .filter(|change| change.after.exposed_text().is_some_and(|text| text == "true" || text == "false"))
        };
        Message {
            highlights: match resource.action {
                Action::Update => switches().map(|change| Highlight::change(&change, "switches it off")).collect(),
                _ => pool_loss::of_forcing(resource, causes),
            },
            fix: match removal.successor {
                Some(successor) => rename::steps(resource, successor, &forced_by(removal), causes),
                None => [self.undo(causes), message.fix].concat(),
            },
            ..message
        }
    }

    fn repair<'s>(&'s self, request: RepairRequest<'s>) -> Choice<'s> {
        let removal = self.lost.removal;
        match (removal.successor, self.is_moving_out()) {
            (Some(successor), _) => repairs::moving(removal.resource, successor, &forced_by(removal), request.context),
            (None, Some(holding)) => Ok(Repair::Forget { resource: removal.resource, beside: holding.holder }),
            (None, None) => Err(NoPatch::NeedsDecision),
        }
    }

    fn at_risk(&self) -> Option<AtRisk> {
        Some(AtRisk {
            volumes: self.volumes.iter().map(|volume| volumes::row(&volume.outcome)).collect(),
            ..AtRisk::default()
        })
    }

    fn claims_out_of_reach(&self) -> Vec<String> {
        let harmed = self.volumes.iter().filter(|volume| volume.outcome.fate >= VolumeFate::MayBeOutOfService);
        harmed.map(|volume| volume.outcome.name.to_owned()).collect()
    }

    fn affected(&self) -> Vec<String> {
        self.lost.holdings.iter().map(|holding| holding.holder.address.clone()).collect()
    }
}

impl<'a> DependencyDestroy<'a> {
    fn of_held(&self) -> Message {
        let LostDependency { removal, holdings, .. } = self.lost;
        let holders = match distinct(holdings.iter().map(|holding| &holding.holder.address)).as_slice() {
            [only] => format!("{only} still uses"),
            [first, others @ ..] => format!("{first} and {} still use", counted(others.len(), "other")),
            [] => String::new(),
        };
        let noun = removal.held.noun.as_deref().unwrap_or("resource");
        let loss =
            volumes::gravest(self.volumes.iter().map(|volume| &volume.outcome)).map(|loss| format!(", and {loss}"));
        let retire = match removal.held.is {
            HeldAs::Key => {
                "To retire the key, first move the data to nodes and volumes that have another, and delete it last."
            }
            _ => "To retire it, first give its holders another, in an apply of its own.",
        };
        let scope = Scope::of(Sides { before: &removal.resource.before, after: &removal.resource.before });
        let refusal = (scope.any(&DEPENDENCIES.refused_by) == Truth::Yes && removal.resource.action.destroys())
            .then(|| "Its deletion_policy makes apply fail there, part-way.".to_owned());
        Message {
            summary: format!("the {noun} that {holders} is {}{}", fate(removal), loss.unwrap_or_default()),
            effect: removal.held.effect.as_deref().unwrap_or(ANY_EFFECT).to_owned(),
            evidence: holdings.iter().take(MOST_EXPLAINED).map(held_by).chain(grace(removal)).chain(refusal).collect(),
            fix: vec![Remedy::say(retire)],
            at_risk: Some(if removal.held.is == HeldAs::Key {
                "all that it encrypts"
            } else {
                "the nodes that use it"
            }),
            ..Message::default()
        }
    }

    fn of_essential(&self, Installed { installer, essential, name }: &Installed<'_>) -> Message {
        let removal = self.lost.removal;
        let name = name.public_text().map(|name| format!(" {}", quoted(&name))).unwrap_or_default();
        let again = removal.successor.map(|successor| {
            format!("{} makes it again. Terraform does not order the two, so it may end up absent.", successor.address)
        });
        let with_cluster = self
            .lost
            .may_go_with_cluster
            .then(|| "The plan also destroys a cluster, which may be the one that it is in.".to_owned());
        let fallback = "If it is meant, first put in place what takes over, in an apply of its own.";
        Message {
            summary: format!(
                "{}{name} is {}, and the cluster loses {}",
                installer.noun,
                fate(removal),
                essential.loses
            ),
            effect: essential.effect.clone(),
            evidence: again.into_iter().chain(with_cluster).collect(),
            fix: vec![Remedy::say(installer.keep.as_deref().unwrap_or(fallback))],
            at_risk: Some("the cluster's workloads"),
            ..Message::default()
        }
    }

    fn undo(&self, causes: &RootCauses<'_>) -> Vec<Remedy> {
        let resource = self.lost.removal.resource;
        let forget = self.is_moving_out().and_then(|_| repairs::removed_block(resource)).map(|block| {
            Remedy::run("If it moves to another root, have Terraform forget it here. This needs Terraform 1.7, or OpenTofu 1.10:", block)
        });
        forget.map_or_else(|| procedure::undo(resource, causes), |forget| vec![forget])
    }

    /// Its block is gone, while the configuration of this holder still asks for it.
    fn is_moving_out(&self) -> Option<&'a Holding<'a>> {
        let resource = self.lost.removal.resource;
        let is_gone =
            matches!(resource.reason, Reason::BlockRemoved | Reason::ModuleRemoved) && resource.deposed.is_none();
        self.lost.holdings.iter().find(|holding| is_gone && holding.is_vital && !holding.is_only_old)
    }
}

/// No profile says what would replace a key or an identity at its new address, so any difference may. What is
/// installed is paired by all that would.
fn forced_by(removal: &Removal<'_>) -> Names {
    Names(Vec::from_iter(removal.installed.is_none().then(Attribute::whole)))
}

fn fate(removal: &Removal<'_>) -> &'static str {
    match removal.resource.action {
        Action::Update => "switched off",
        Action::Delete if removal.successor.is_some() => "deleted and made again under another address",
        Action::Delete => "deleted",
        _ => "replaced",
    }
}

fn held_by(holding: &Holding<'_>) -> String {
    let place =
        holding.through.map_or(holding.path.to_string(), |through| format!("{} of {}", holding.path, through.address));
    match holding.is_only_old {
        true => format!("{} gets another in {place}, but the disks that exist keep this one.", holding.holder.address),
        false => format!("{} stays, and has it in {place}.", holding.holder.address),
    }
}

fn grace(removal: &Removal<'_>) -> Option<String> {
    if removal.resource.action == Action::Update {
        return Some("It can be switched on again.".to_owned());
    }
    let grace = removal.held.grace.as_ref()?;
    let period = grace.attribute.first(&removal.resource.before);
    Some(
        grace.says.replace("{}", &period.public_text().filter(|_| !period.is_empty()).unwrap_or(grace.default.clone())),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::*;

    const ID: &str = "a85b38c7-0132-5304-b0d4-69f68d5cb0e7";

    fn key() -> TestPlan {
        resource("opentelekomcloud_kms_key_v1", "disks", json!({ "id": ID, "is_enabled": true }))
    }

    fn encrypted() -> TestPlan {
        cce_pool("a", 3).both("root_volume", json!([{ "kms_id": ID }]))
    }

    fn severities(plan: TestPlan) -> Vec<Severity> {
        plan.finds(Rule::DependencyDestroy).into_iter().map(|(severity, _)| severity).collect()
    }

    #[test]
    fn a_key_is_lost_to_the_disks_that_stay_even_if_their_pool_gets_another() {
        assert_eq!(severities(key().deleted().and(encrypted())), [Severity::Error]);
        assert_eq!(severities(key().after("is_enabled", json!(false)).and(encrypted())), [Severity::Error]);
        let rekeyed = || encrypted().after("root_volume", json!([{ "kms_id": "other" }]));
        assert_eq!(severities(key().deleted().and(rekeyed())), [Severity::Error]);
        assert_eq!(severities(key().deleted().and(rekeyed().replaced_for(&["root_volume"]))), []);
        assert_eq!(severities(key().deleted().and(encrypted().deleted())), []);
    }

    #[test]
    fn a_type_that_nobody_listed_is_a_warning_only_where_its_id_is_held() {
        let deleted = |kind: &str, id: &str, pool: TestPlan| {
            severities(resource(kind, "x", json!({ "id": id })).deleted().and(pool))
        };
        let holding = |attribute: &str, value: Value| cce_pool("a", 3).both(attribute, value);
        assert_eq!(deleted("example_thing", ID, holding("thing_id", json!(ID.to_uppercase()))), [Severity::Warning]);
        assert_eq!(deleted("example_thing", ID, holding("thing_id", json!(ID)).after("thing_id", json!("other"))), []);
        assert_eq!(deleted("example_thing", ID, holding("user_tags", json!({ "thing": ID }))), []);
        assert_eq!(deleted("example_thing", "shop", holding("thing_id", json!("shop"))), []);
        assert_eq!(deleted("random_uuid", ID, holding("thing_id", json!(ID))), []);
        let link = json!("https://www.example.com/compute/v1/projects/p/global/networks/n");
        assert_eq!(
            deleted("example_thing", "projects/p/global/networks/n", holding("network", link)),
            [Severity::Warning]
        );
    }

    #[test]
    fn a_key_pair_that_is_made_again_under_its_name_is_no_loss() {
        let pair = || resource("opentelekomcloud_compute_keypair_v2", "ops", json!({ "id": "ops", "name": "ops" }));
        let pool = || cce_pool("a", 3).both("key_pair", json!("ops"));
        assert_eq!(severities(pair().deleted().and(pool())), [Severity::Warning]);
        assert_eq!(severities(pair().replaced_for(&["public_key"]).and(pool())), []);
    }

    #[test]
    fn what_is_installed_goes_silently_with_its_cluster() {
        let addon =
            || resource("aws_eks_addon", "dns", json!({ "addon_name": "coredns", "cluster_name": "shop" })).deleted();
        let release = || resource("helm_release", "cni", json!({ "name": "cni", "chart": "cilium" })).deleted();
        let cluster = |name: &str| resource("aws_eks_cluster", "main", json!({ "name": name })).deleted();
        assert_eq!(severities(addon().and(cluster("other"))), [Severity::Error]);
        assert_eq!(severities(addon().and(cluster("shop"))), []);
        assert_eq!(severities(release()), [Severity::Error]);
        assert_eq!(severities(release().and(cluster("shop"))), [Severity::Note]);
    }
}
