//! The steps that keep a resource whose address changed.

use crate::inventory::Pool;
use crate::profiles::Names;
use crate::rules::{Act, Remedy, RootCauses, repairs};
use crate::terraform::plan::Resource;
use crate::terraform::references::{MoveProblem, Renaming};
use crate::util::text::listed;

pub fn of_pool(pool: &Pool<'_>, successor: &Pool<'_>, causes: &RootCauses<'_>) -> Vec<Remedy> {
    if successor.exists() {
        return vec![Remedy::say(format!(
            "{} takes its name, so the instances have shifted. {}",
            successor.resource.address, SHIFTED
        ))];
    }
    steps(pool.resource, successor.resource, &pool.profile.replace.forced_by, causes)
}

pub const SHIFTED: &str =
    "Key them by name with for_each, and give each one that stays a moved block from its old index to its key.";

pub fn steps(old: &Resource, new: &Resource, forced_by: &Names, causes: &RootCauses<'_>) -> Vec<Remedy> {
    let Some(renaming) = causes.context.causes.renaming(old, new) else { return Vec::new() };
    let forced = listed(repairs::still_forcing(&renaming, (old, new), forced_by, causes.context));
    let also = (!forced.is_empty()).then(|| format!("Keep {forced} as it was too, or it is replaced after the move."));
    let Renaming { moves, problem, .. } = renaming;
    let caveat = match problem {
        Some(MoveProblem::OtherType) => {
            return vec![Remedy::say(format!(
                "{} is of another type, which a moved block may not cross. Import it there, take the old address out of state, and plan again.",
                new.address
            ))];
        }
        Some(MoveProblem::Renames(other)) => Some(format!(
            "The move also gives {other} another name, which replaces it, and perhaps what uses it. Give it its old name explicitly."
        )),
        Some(MoveProblem::Leaves(other)) => {
            Some(format!("{other} has no counterpart at the new address, so it is still deleted."))
        }
        None => None,
    };
    let text = "Tell Terraform that only the address changed. Add this to the root module, and plan again:".to_owned();
    [Remedy { act: Act::Move(moves), ..Remedy::say(text) }]
        .into_iter()
        .chain(caveat.into_iter().chain(also).map(Remedy::say))
        .collect()
}
