//! The words for updates that change how many nodes a pool holds.

use super::causes::RootCauses;
use super::phrases::{self, nodes, title};
use super::{contents, procedure};
use crate::finding::{Message, Remedy};
use crate::impact::{Cause, Confidence, Extent, Loss, SentCount};
use crate::inventory::{DeclaredIn, Field, Pool};
use crate::profiles::profile::{CountOnUpdate, Sent};
use crate::profiles::{Truth, VersionOrigin, short_name};
use crate::rules::PoolChange;
use crate::rules::{Rescale, Violation};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::Path;
use crate::util::text::{listed, shell_word};

pub fn min_count_roll(outcome: &PoolChange<'_>, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
    let (pool, loss) = (outcome.pool, violation.losses[0]);
    let reports = match loss.cause {
        Cause::MinimumChanged { reports: Some(reports) } => reports,
        _ => "On a provider that resets the count in the same way, users have seen such an edit replace every node.",
    };
    let reset = outcome
        .impact
        .count
        .filter(SentCount::is_reset)
        .map(|count| reset(outcome, count.fact, causes))
        .unwrap_or_default();
    let alone = "Apply it alone, at a time when the pool can turn over. Where it cannot, add a second pool with the new minimum and drain this one.";
    let fix = if outcome.data().is_some() { procedure::migrate(outcome, causes) } else { vec![Remedy::say(alone)] };
    Message {
        summary: format!(
            "changing {} can replace every node of {}",
            causes.edits().unwrap_or_else(|| listed(&loss.paths)),
            title(pool)
        ),
        highlights: [phrases::highlights(pool, &loss.paths, "shown as an update in place"), reset.highlights].concat(),
        effect: phrases::sentences([format!("Count on losing {}.", phrases::all_nodes(outcome)), reset.effect]),
        evidence: [vec![reports.to_owned()], reset.evidence, contents::grounds(outcome), contents::occupants(outcome)]
            .concat(),
        fix: [reset.fix, fix].concat(),
        ..Message::default()
    }
}

pub fn hidden_rescale(
    outcome: &PoolChange<'_>,
    count: SentCount<'_>,
    rescale: Rescale,
    causes: &RootCauses<'_>,
) -> Message {
    let pool = outcome.pool;
    let note = |summary, evidence| {
        let highlights = phrases::highlights(pool, &pool.new.size.count.path, "the count in state");
        Message { summary, highlights, evidence: vec![evidence], ..Message::default() }
    };
    match rescale {
        Rescale::Reset => hidden_reset(outcome, count.fact, causes),
        Rescale::AssumedHarmless => note(
            format!("this update also sets {} to {}", title(pool), sent(pool)),
            format!(
                "{} If it was resized outside Terraform, apply undoes that; --live-count or --cluster tells.",
                phrases::live_count(outcome)
            ),
        ),
        Rescale::ReportedFixed => {
            let version = listed(pool.version.iter().map(|version| &version.number));
            let summary =
                format!("provider {version} is reported to leave the size of {} alone in this update", title(pool));
            note(summary, count.fact.basis.clone())
        }
    }
}

fn hidden_reset(outcome: &PoolChange<'_>, fact: &CountOnUpdate, causes: &RootCauses<'_>) -> Message {
    let pool = outcome.pool;
    let mut words = reset(outcome, fact, causes);
    let label =
        if pool.changes.len() == 1 { "the only change that the plan shows" } else { "a change that the plan shows" };
    let others = pool.changes.iter().filter(|change| pool.new.size.count.path.as_ref() != Some(&change.path));
    words.highlights.extend(others.map(|change| Highlight::change(change, label)));
    if removal_by_reset(outcome).is_some() {
        words.evidence.extend([contents::grounds(outcome), contents::occupants(outcome)].concat());
    }
    Message {
        summary: format!("this update also resets {} to {}, and the plan does not show it", title(pool), sent(pool)),
        ..words
    }
}

fn removal_by_reset<'a>(outcome: &PoolChange<'a>) -> Option<&'a Loss<'a>> {
    outcome.impact.losses_by(|cause| matches!(cause, Cause::CountReset)).pop()
}

fn sent(pool: &Pool<'_>) -> String {
    pool.new.size.sent_total().map_or("a count that is unknown until apply".to_owned(), |count| nodes(pool, count))
}

/// The mark, effect, evidence and fix of a count that is sent unseen.
fn reset(outcome: &PoolChange<'_>, fact: &CountOnUpdate, causes: &RootCauses<'_>) -> Message {
    let (pool, size) = (outcome.pool, &outcome.pool.new.size);
    let label = match size.count.value {
        Field::Null => "null in state, so every update sends 0",
        _ => "sent with every update; ignore_changes does not stop it",
    };
    let result = match removal_by_reset(outcome) {
        Some(_) => {
            let verb = if outcome.group.nodes_removed().is_some() { "removes" } else { "may remove" };
            let removes = format!("{verb} {}.", phrases::some_nodes(outcome, outcome.group.nodes_removed()));
            phrases::sentences([&removes].into_iter().chain(&pool.profile.size.shrink))
        }
        None => format!("adds {} and removes none.", phrases::some_nodes(outcome, outcome.group.nodes_added())),
    };
    let upgrade = fact.fixed_in.iter().map(|fixed_in| {
        let is_reported = pool.profile.count_on_update.iter().any(|later| later.sent == Sent::ReportedOnChange);
        let hedge = if is_reported { " That this stops the reset rests on its maintainers' word." } else { "" };
        Remedy::say(format!("Upgrade the provider to {fixed_in} or later, and plan again.{hedge}"))
    });
    let version = fact.fixed_in.iter().map(|_| provider_version(pool));
    Message {
        highlights: phrases::highlights(pool, &size.count.path, label),
        effect: format!("Apply sets the pool to {}, which {result}", sent(pool)),
        evidence: [phrases::live_count(outcome), fact.basis.clone()].into_iter().chain(version).collect(),
        fix: upgrade
            .chain([set_live_count(outcome, if fact.fixed_in.is_some() { "Or set" } else { "Set" }, causes)])
            .collect(),
        ..Message::default()
    }
}

fn provider_version(pool: &Pool<'_>) -> String {
    match pool.version.as_ref().map(|version| (&version.number, version.origin)) {
        Some((number, VersionOrigin::Flag)) => format!("The provider is {number}, by --provider-version."),
        Some((number, VersionOrigin::LockFile)) => format!("The provider is {number}, by the lock file."),
        None => format!(
            "The provider's version is not in the plan, so it counts as affected. To tell, point --root at the lock file, or pass --provider-version {}=VERSION.",
            short_name(&pool.resource.provider)
        ),
    }
}

fn set_live_count(outcome: &PoolChange<'_>, lead: &str, causes: &RootCauses<'_>) -> Remedy {
    let pool = outcome.pool;
    let attribute = listed(&pool.new.size.count.path);
    let live = outcome.live_nodes.count.known().map(|count| phrases::number(pool, count));
    let target = live.as_ref().map_or("the live count".to_owned(), |count| format!("the live count, {count}"));
    let route = match procedure::installed_module(pool) {
        Some(note) => format!(
            "{note} If the module ignores the count, make this edit in the cloud's console instead, so that the plan is empty."
        ),
        None => "Take it out of ignore_changes for this apply.".to_owned(),
    };
    let flag = shell_word(&format!("{}={}", pool.handle(), live.as_deref().unwrap_or("N")));
    Remedy::run(
        format!(
            "{lead} {attribute} to {target}. {route} Check with --kube-context, --cluster or the count, and apply before the pool is resized again:"
        ),
        [format!("poolguard check {} --live-count {flag}", shell_word(causes.context.plan))],
    )
}

pub fn scale_down(outcome: &PoolChange<'_>, violation: &Violation<'_>, causes: &RootCauses<'_>) -> Message {
    let (pool, cuts) = (outcome.pool, &violation.losses);
    let growth = cuts.iter().find_map(|cut| cut.grown_from());
    let growth = growth.map(|count| {
        format!("The pool has grown from {} outside Terraform, and this takes that back.", nodes(pool, count))
    });
    let removes = format!("Apply removes {}.", phrases::some_nodes(outcome, violation.nodes_removed_max));
    let removal = pool.profile.advice.shrink.as_deref().unwrap_or("Remove each drained node in the cloud's console.");
    let by_hand = Remedy::run(
        format!("To shrink the pool, choose the nodes yourself and drain them. {removal} Then make the edit."),
        ["kubectl drain NODE --ignore-daemonsets --delete-emptydir-data".to_owned()],
    );
    let keep = match cuts[0].paths.first() {
        _ if pool.declared_in == DeclaredIn::Request => None,
        Some(path) => Some(keep_the_nodes(pool, path, causes)),
        None => Some(Remedy::say(format!(
            "If this was not meant, put {} back.",
            phrases::asking_attributes(pool, &cuts[..1])
        ))),
    };
    let only_drops_zones = cuts.iter().all(|cut| matches!(cut.extent, Extent::Zones(_)));
    Message {
        summary: format!("{} {}", title(pool), cut(pool, cuts[0])),
        highlights: cuts.iter().flat_map(|cut| phrases::loss_highlights(pool, cut, "takes nodes away")).collect(),
        effect: phrases::sentences(
            [&removes].into_iter().chain(pool.profile.size.shrink.iter().filter(|_| !only_drops_zones)),
        ),
        evidence: [
            vec![phrases::live_count(outcome)],
            Vec::from_iter(growth),
            contents::grounds(outcome),
            contents::occupants(outcome),
        ]
        .concat(),
        fix: keep.into_iter().chain(procedure::move_data(outcome)).chain([by_hand]).collect(),
        ..Message::default()
    }
}

/// What one cut does to the pool, as a verb phrase.
fn cut(pool: &Pool<'_>, cut: &Loss<'_>) -> String {
    let zones = pool.old.size.zone_factor();
    let kept = match &cut.extent {
        Extent::Zones(_) if cut.confidence != Confidence::Certain => {
            return "may lose zones, which are unknown until apply".to_owned();
        }
        Extent::Zones(_) if pool.old.size.zones_are_sensitive => return "loses its nodes in a zone".to_owned(),
        Extent::Zones(dropped) => return format!("loses its nodes in {}", listed(dropped)),
        Extent::Any { kept: None } => {
            return "is scaled to a count that is unknown until apply, and may be 0".to_owned();
        }
        Extent::Any { kept: Some(kept) } => *kept,
        Extent::All => 0,
    };
    match cut.cause {
        Cause::MaximumLowered { .. } if cut.confidence != Confidence::Certain => {
            "gets a maximum that is unknown until apply".to_owned()
        }
        Cause::MaximumLowered { .. } => format!("is capped at {}", nodes(pool, kept)),
        _ if zones > 1 => format!("is scaled down to {} in each zone", nodes(pool, kept / zones)),
        _ => format!("is scaled down to {}", nodes(pool, kept)),
    }
}

pub fn autoscaler_owns(pool: &Pool<'_>, path: &Path) -> bool {
    let size = &pool.new.size;
    size.autoscaled == Truth::Yes
        && pool.refreshed.is_some_and(|live| size.total_max().is_none_or(|max| live.count <= max))
        && size.count.path.as_ref() == Some(path)
}

fn keep_the_nodes(pool: &Pool<'_>, path: &Path, causes: &RootCauses<'_>) -> Remedy {
    match procedure::installed_module(pool) {
        _ if !autoscaler_owns(pool, path) => {
            let undo = causes.undo().into_iter().next();
            undo.unwrap_or_else(|| Remedy::say(format!("If this was not meant, put {path} back.")))
        }
        Some(note) => Remedy::say(format!("{note} If the autoscaler grew the pool, pass the module the live count.")),
        None => Remedy::ignore("If the autoscaler grew the pool, leave the count to it.", vec![path.clone()]),
    }
}
