//! Has `fix` make the repair that each finding's rule chose, and says what the patch does or why there is none.

use std::rc::Rc;

use super::{Offer, Patching};
use crate::fix;
use crate::fix::{Copied, CountOwner, Patch, PatchError, Planned, Repair, Spare};
use crate::policy::Decision;
use crate::profiles::dependencies::DEPENDENCIES;
use crate::rules::messages::{machines, procedure};
use crate::rules::repairs::{Choice, NoPatch, RepairRequest};
use crate::rules::{PlanContext, PoolChange, Remedy, Severity};
use crate::terraform::references::MoveProblem;
use crate::util::text::{listed, quoted};

/// One for each decision, in their order.
pub fn of<'a>(decisions: &[Decision<'a>], context: &'a PlanContext<'a>) -> Vec<Patching> {
    let choose = |decision: &Decision<'a>| {
        let request = RepairRequest { context, is_grave: decision.is_blocking || decision.severity == Severity::Error };
        (decision.severity > Severity::Note).then(|| decision.violation.detail.repair(request))
    };
    let choices: Vec<Option<Choice<'a>>> = decisions.iter().map(choose).collect();
    let repairs: Vec<&Repair<'_>> = choices.iter().flatten().flatten().collect();
    let patches = context.locator.filter(|_| !repairs.is_empty()).map(|locator| {
        let pools = context
            .pool_changes
            .iter()
            .map(|pool_change| pool_change.pool.resource)
            .filter(|pool| pool.deposed.is_none());
        let planned = Planned {
            resources: pools.map(|pool| (pool.address.as_str(), pool)).collect(),
            is_part_of_pool: &|kind| DEPENDENCIES.parts_of_pools.cover(kind),
        };
        fix::patches(&repairs, &planned, locator)
    });
    let mut patches = patches.into_iter().flatten();
    let patching = |(decision, choice): (&Decision<'_>, &Option<Result<Repair<'_>, NoPatch>>)| match choice {
        None => Patching::Unneeded,
        Some(Err(doubt)) => Patching::Withheld(of_doubt(doubt)),
        Some(Ok(repair)) => match patches.next().unwrap_or(Err(PatchError::NoSource)) {
            Ok(patch) => Patching::Offered(offer(decision, repair, patch)),
            Err(PatchError::Stale(file)) => Patching::Stale(file),
            Err(obstacle) => Patching::Withheld(of_obstacle(&obstacle)),
        },
    };
    decisions.iter().zip(&choices).map(patching).collect()
}

fn offer(decision: &Decision<'_>, repair: &Repair<'_>, patch: Rc<Patch>) -> Offer {
    let does = match repair {
        Repair::Move { .. } => "tells Terraform that only the address changed".to_owned(),
        Repair::Ignore { paths, .. } => {
            format!("has Terraform overlook {} in this block, now and in later edits", listed(paths))
        }
        Repair::Forget { .. } => "has Terraform forget it and leave it running, for another root to import".to_owned(),
        Repair::Count(count) if count.owner == CountOwner::Autoscaler => "leaves the live count as it is".to_owned(),
        Repair::Count(count) => format!(
            "has apply send the live count, {}. Apply before the pool is resized again, and put back afterwards what it takes out of ignore_changes",
            count.count
        ),
        Repair::SecondPool(_) if let Some(spare) = &patch.spare => {
            let why = of_obstacle(&spare.obstacle);
            format!(
                "adds a spare pool with the planned values to the root, since no block could be copied. {}",
                why.trim_end_matches('.')
            )
        }
        Repair::SecondPool(_) => {
            let names = listed(patch.added.iter().map(|name| quoted(name)));
            let added = if names.is_empty() { "a second one" } else { &names };
            let companions = (!patch.companions.is_empty())
                .then(|| format!(". The new pool gets its own {}", listed(&patch.companions)));
            format!(
                "spares the pool that runs now, and adds {added} with the new settings{}",
                companions.unwrap_or_default()
            )
        }
    };
    let reach = (!patch.also_reaches.is_empty())
        .then(|| format!(". The block also serves {}, so the same holds there", listed(&patch.also_reaches)));
    let next = decision.subject.pool_changes().first().and_then(|pool_change| match (repair, &patch.spare) {
        (Repair::Ignore { .. }, _) if pool_change.pool.profile.is_one_machine() => {
            Some(machines::after_hold(pool_change))
        }
        (Repair::Ignore { .. }, _) => after_ignoring(pool_change).map(|step| vec![step]),
        (_, Some(spare)) => Some(after_spare(spare, pool_change)),
        _ => Some(after_copy(patch.copied?, pool_change)),
    });
    Offer {
        does: does + &reach.unwrap_or_default(),
        purpose: purpose(decision, repair),
        next: next.unwrap_or_default(),
        patch,
    }
}

/// What an import left empty may include the count, which the block may ignore already.
fn after_ignoring(pool_change: &PoolChange<'_>) -> Option<Remedy> {
    let pool = pool_change.pool;
    procedure::advice(&pool.profile.advice.import)
        .filter(|_| pool.is_imported || pool.old.size.count.value.known().is_none())
}

fn after_spare(spare: &Spare, pool_change: &PoolChange<'_>) -> Vec<Remedy> {
    let first = Remedy::run(
        "Plan the spare pool alone, with your usual flags, and apply that plan:",
        ["terraform plan \\".to_owned(), format!("  -target={} \\", spare.address), "  -out tfplan".to_owned()],
    );
    let edit = Remedy::say(
        "Plan the whole root again. Checked with --kube-context or --cluster, your edit passes once the old pool is drained. Apply it.",
    );
    let back = Remedy::say("Then stay on the spare pool, or move back in the same way and delete its file.");
    [vec![first], procedure::evacuate(pool_change), vec![edit, back]].concat()
}

fn purpose(decision: &Decision<'_>, repair: &Repair<'_>) -> &'static str {
    let pool_change = decision.subject.pool_changes().first();
    match repair {
        Repair::Move { .. } => "Tell Terraform that only the address changed",
        Repair::Forget { .. } => "Put its block back. Or, if it moves to another root, have Terraform forget it here",
        Repair::Ignore { .. } if pool_change.is_some_and(|own| own.pool.profile.is_one_machine()) => {
            "Spare the running machines, then replace one at a time"
        }
        Repair::Ignore { .. } => "Have Terraform overlook the change, so that the nodes stay",
        Repair::Count(count) if count.owner == CountOwner::Autoscaler => "Leave the count to the autoscaler",
        Repair::Count(_) => "Have apply send the live count",
        Repair::SecondPool(_) if pool_change.is_some_and(|own| own.data().is_some()) => {
            "Move the data to a second pool first"
        }
        Repair::SecondPool(_) => "Move the pods to a second pool first",
    }
}

fn after_copy(copied: Copied, pool_change: &PoolChange<'_>) -> Vec<Remedy> {
    let init = if copied == Copied::ModuleCall { "Run terraform init, for the new module call. " } else { "" };
    let first = Remedy::say(format!("{init}Plan again, check that plan, and apply it, so that the new pool runs."));
    let shift = "Taking the old pool out of its list shifts those after it. If its index is its address, first key the pools by name with for_each, and add a moved block for each.";
    let mut steps = [vec![first], procedure::retire(pool_change)].concat();
    if copied == Copied::ListElement {
        steps.insert(steps.len() - 1, Remedy::say(shift));
    }
    steps
}

fn of_doubt(doubt: &NoPatch) -> String {
    let text = match doubt {
        NoPatch::NeedsDecision => "No edit is certain to be what you want. The steps of the finding give the choices.",
        NoPatch::Deletion => {
            "The plan does not say whether the deletion is meant, and what was deleted is no longer in the files."
        }
        NoPatch::NotByAnEdit => "No edit of the pool asks for the replacement.",
        NoPatch::Cause => {
            "The change may be nobody's edit, or comes from outside the pool, so a second pool is not certain to be the answer."
        }
        NoPatch::Shifted => {
            "The instances have shifted in their list, and a moved block cannot lead to an address that is in use."
        }
        NoPatch::Rename(MoveProblem::OtherType) => "A moved block may not cross from one type to another.",
        NoPatch::Rename(MoveProblem::Renames(other)) => {
            &format!("After the move, {other} would be replaced for its new name.")
        }
        NoPatch::Rename(MoveProblem::Leaves(other)) => &format!("After the move, {other} would still be deleted."),
        NoPatch::AlsoReplaced(paths) => &format!("After the move, {} could still replace it.", listed(paths)),
        NoPatch::CountUnknown => "The live count is not known. --live-count, --kube-context or --cluster gives it.",
        NoPatch::CountIgnored => "The block ignores the count, and only you can say how many nodes were meant.",
        NoPatch::UnevenZones => "The zones hold different numbers of nodes, and the count is one for all.",
        NoPatch::NoOwnBlock => "It is no pool with a resource of its own, so there is no block to copy.",
        NoPatch::WithCluster => "It goes with its cluster.",
    };
    text.to_owned()
}

fn of_obstacle(obstacle: &PatchError) -> String {
    let name = |file: &std::path::Path| file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let text = match obstacle {
        PatchError::NoSource => "Its block was not found. --root names the folder of the .tf files.",
        PatchError::Installed => "The edit would be in an installed module, which the next init may overwrite.",
        PatchError::Unparsed(file) => &format!("{} cannot be read as HCL. terraform validate may say why.", name(file)),
        PatchError::Stale(file) => &format!("{} no longer matches the plan.", name(file)),
        PatchError::Shared(file) => &format!(
            "The edit would be in {}/{}, which is outside this root and may serve others.",
            name(file.parent().unwrap_or(file)),
            name(file)
        ),
        PatchError::Unwritable(file) => {
            &format!("{} is JSON, an override or not UTF-8, and such a file is not edited.", name(file))
        }
        PatchError::Secret => "The diff would show a line or a value that may be secret.",
        PatchError::IgnoresAll => "Its ignore_changes covers more than this attribute.",
        PatchError::NotWritten(path) => &format!("No line of yours gives {path} its value alone."),
        PatchError::Varies(path) => &format!(
            "{path} may have another value in another workspace or variable file, which a fixed one would overrule."
        ),
        PatchError::Reaches(other) => &format!("The edit would change {other} too."),
        PatchError::NoCopy => "No block or entry was found whose copy makes just one more pool.",
        PatchError::NoName => "No name for the second pool was found that is certain to be free and short enough.",
        PatchError::Doubles(kind) => &format!("A copy would also make a second {kind}."),
        PatchError::OtherLabels => "A copy would get other labels or taints, so the pods could not move to it.",
        PatchError::OtherStages(stages) => &format!("The edit would also reach {}.", listed(stages)),
        PatchError::SpareWritten(address) => {
            &format!("The spare pool is there already, as {address}. Apply it, and drain the old pool.")
        }
        PatchError::MoveTaken => {
            "Another moved block already leads to the new address, so yours has to lead to where that one starts."
        }
        PatchError::RemovalWritten => "A removed block already names it. Set destroy = false there.",
        PatchError::Conflict => "Another finding's patch changes the same lines. Apply that one, and plan again.",
        PatchError::TooMuch => {
            "The configuration is too large to try one more patch. Apply the others, and plan again."
        }
    };
    text.to_owned()
}
