//! The words for a patch, and for why there is none.

use std::rc::Rc;

use super::procedure;
use super::repair::{self, Doubt};
use super::story::Story;
use crate::finding::{Offer, Patching, Remedy};
use crate::fix::{self, Copied, CountOwner, Obstacle, Patch, Planned, Repair};
use crate::policy::Ruling;
use crate::severity::Severity;
use crate::simulate::Outcome;
use crate::terraform::references::Hitch;
use crate::util::text::{listed, quoted};

/// One for each ruling, which has the story of the same position.
pub fn of<'a>(rulings: &[Ruling<'a>], stories: &[Story<'a>]) -> Vec<Patching> {
    let choice = |(ruling, story)| {
        Some(ruling)
            .filter(|ruling: &&Ruling<'_>| ruling.severity > Severity::Note)
            .map(|ruling| repair::choose(ruling, story))
    };
    let choices: Vec<_> = rulings.iter().zip(stories).map(choice).collect();
    let repairs: Vec<&Repair<'_>> = choices.iter().flatten().flatten().collect();
    let scene = stories.first().map(|story| story.scene).filter(|_| !repairs.is_empty());
    let patches = scene.and_then(|scene| {
        let pools = scene.outcomes.iter().map(|outcome| outcome.pool.resource).filter(|pool| pool.deposed.is_none());
        let planned = Planned {
            resources: pools.map(|pool| (pool.address.as_str(), pool)).collect(),
            cluster_types: scene.clusters.iter().map(|cluster| cluster.resource.kind.as_str()).collect(),
        };
        Some(fix::patches(&repairs, &planned, scene.locator?))
    });
    let mut patches = patches.into_iter().flatten();
    let patching = |(ruling, choice): (&Ruling<'_>, &Option<Result<Repair<'_>, Doubt>>)| match choice {
        None => Patching::Unneeded,
        Some(Err(doubt)) => Patching::Withheld(of_doubt(doubt)),
        Some(Ok(repair)) => match patches.next().unwrap_or(Err(Obstacle::NoSource)) {
            Ok(patch) => Patching::Offered(offer(ruling, repair, patch)),
            Err(Obstacle::Stale(file)) => Patching::Stale(file),
            Err(obstacle) => Patching::Withheld(of_obstacle(&obstacle)),
        },
    };
    rulings.iter().zip(&choices).map(patching).collect()
}

fn offer(ruling: &Ruling<'_>, repair: &Repair<'_>, patch: Rc<Patch>) -> Offer {
    let does = match repair {
        Repair::Move { .. } => "tells Terraform that only the address changed".to_owned(),
        Repair::Ignore { paths, .. } => {
            format!("has Terraform overlook {} in this block, now and in later edits", listed(paths))
        }
        Repair::Count(count) if count.owner == CountOwner::Autoscaler => "leaves the live count as it is".to_owned(),
        Repair::Count(count) => format!(
            "has apply send the live count, {}. Apply before the pool is resized again, and put back afterwards what it takes out of ignore_changes",
            count.count
        ),
        Repair::SecondPool(_) => {
            let names = listed(patch.added.iter().map(|name| quoted(name)));
            let added = if names.is_empty() { "a second one" } else { &names };
            format!("spares the pool that runs now, and adds {added} with the new settings")
        }
    };
    let next = patch.copied.zip(ruling.subject.outcomes().first()).map(|(copied, outcome)| after_copy(copied, outcome));
    Offer { patch, does, next: next.unwrap_or_default() }
}

fn after_copy(copied: Copied, outcome: &Outcome<'_>) -> Vec<Remedy> {
    let init = if copied == Copied::ModuleCall { "Run terraform init, for the new module call. " } else { "" };
    let first = Remedy::say(format!("{init}Plan again, check that plan, and apply it, so that the new pool runs."));
    let shift = "Taking the old pool out of its list shifts those after it. If its index is its address, first key the pools by name with for_each, and add a moved block for each.";
    let mut steps = [vec![first], procedure::retire(outcome)].concat();
    if copied == Copied::ListElement {
        steps.insert(steps.len() - 1, Remedy::say(shift));
    }
    steps
}

fn of_doubt(doubt: &Doubt) -> String {
    let text = match doubt {
        Doubt::NeedsDecision => "No edit is certain to be what you want. The steps of the finding give the choices.",
        Doubt::Deletion => {
            "The plan does not say whether the deletion is meant, and what was deleted is no longer in the files."
        }
        Doubt::NotByAnEdit => "No edit of the pool asks for the replacement.",
        Doubt::Cause => {
            "The change may be nobody's edit, or comes from outside the pool, so a second pool is not certain to be the answer."
        }
        Doubt::Shifted => {
            "The instances have shifted in their list, and a moved block cannot lead to an address that is in use."
        }
        Doubt::Rename(Hitch::OtherType) => "A moved block may not cross from one type to another.",
        Doubt::Rename(Hitch::Renames(other)) => &format!("After the move, {other} would be replaced for its new name."),
        Doubt::Rename(Hitch::Leaves(other)) => &format!("After the move, {other} would still be deleted."),
        Doubt::AlsoReplaced(paths) => &format!("After the move, {} could still replace it.", listed(paths)),
        Doubt::CountUnknown => "The live count is not known. --live-count, --kube-context or --cluster gives it.",
        Doubt::UnevenZones => "The zones hold different numbers of nodes, and the count is one for all.",
        Doubt::NoOwnBlock => "It is no pool with a resource of its own, so there is no block to copy.",
        Doubt::WithCluster => "It goes with its cluster.",
    };
    text.to_owned()
}

fn of_obstacle(obstacle: &Obstacle) -> String {
    let name = |file: &std::path::Path| file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let text = match obstacle {
        Obstacle::NoSource => "Its block was not found. --root names the folder of the .tf files.",
        Obstacle::Installed => "The edit would be in an installed module, which the next init may overwrite.",
        Obstacle::Unparsed(file) => &format!("{} cannot be read as HCL. terraform validate may say why.", name(file)),
        Obstacle::Stale(file) => &format!("{} no longer matches the plan.", name(file)),
        Obstacle::Shared(file) => &format!(
            "The edit would be in {}/{}, which is outside this root and may serve others.",
            name(file.parent().unwrap_or(file)),
            name(file)
        ),
        Obstacle::Unwritable(file) => {
            &format!("{} is JSON, an override or not UTF-8, and such a file is not edited.", name(file))
        }
        Obstacle::Secret => "The diff would show a line or a value that may be secret.",
        Obstacle::IgnoresAll => "Its ignore_changes covers more than this attribute.",
        Obstacle::NotWritten(path) => &format!("No line of yours gives {path} its value alone."),
        Obstacle::Varies(path) => &format!(
            "{path} may have another value in another workspace or variable file, which a fixed one would overrule."
        ),
        Obstacle::Reaches(other) => &format!("The edit would change {other} too."),
        Obstacle::NoCopy => "No block or entry was found whose copy makes just one more pool.",
        Obstacle::NoName => "No name for the second pool was found that is certain to be free and short enough.",
        Obstacle::MoveTaken => "Another moved block already leads to the new address.",
        Obstacle::Conflict => "Another finding's patch changes the same lines. Apply that one, and plan again.",
        Obstacle::TooMuch => "The configuration is too large to try one more patch. Apply the others, and plan again.",
    };
    text.to_owned()
}
