//! Ties each change that a finding is about to the edit behind it, or to what stands in for one.

use super::scene::Scene;
use crate::impact::{Cause, Loss};
use crate::inventory::{Forcing, Ground, Pool};
use crate::rules::{Bounds, Breach, Subject, Violation};
use crate::simulate::Outcome;
use crate::terraform::highlight::Mark;
use crate::terraform::plan::{Action, Change, Path, PathSet, Resource, Value, diff};
use crate::terraform::references::{Basis, Lead, Source};
use crate::util::grouping::distinct_by;
use crate::util::span::Origin;

const MOST_THREADS: usize = 12;

pub struct Story<'a> {
    pub scene: &'a Scene<'a>,
    pub subject: &'a Resource,
    pub threads: Vec<Thread<'a>>,
    /// What no longer lists the subject, if that is why it is deleted.
    removal: Option<Origin>,
}

pub struct Thread<'a> {
    /// The resource and the change that ask for what the finding is about.
    pub asker: &'a Resource,
    pub asked: Change,
    pub spring: Spring<'a>,
    pub origin: Option<Origin>,
}

pub enum Spring<'a> {
    /// The change is itself the edit.
    Own,
    /// The configuration is as it was, and refresh found another value.
    Drift,
    /// State has a value, and the configuration has none. The plan does not say whether it ever had.
    Unwritten,
    /// The configuration has a value, and state has none. The plan does not say whether it is new.
    Unstored,
    /// The provider did not read the old value.
    Unread,
    /// An edit of another resource.
    Upstream { resource: &'a Resource, change: &'a Change },
    /// Something else outside the resource.
    Outside(&'a Lead),
}

impl<'a> Story<'a> {
    pub fn of(subject: &Subject<'a>, violation: &Violation<'a>, scene: &'a Scene<'a>) -> Story<'a> {
        let forcing = if let Subject::Pool(outcome) = subject { outcome.pool.forcing.as_slice() } else { &[] };
        Story::told(subject.resource(), asking(subject, violation), forcing, scene)
    }

    /// Of all that apply does to a pool, whichever rule reports it.
    pub fn of_losses(outcome: &'a Outcome<'a>, scene: &'a Scene<'a>) -> Story<'a> {
        let (pool, losses) = (outcome.pool, Vec::from_iter(&outcome.impact.losses));
        Story::told(pool.resource, of_losses(pool, &losses), &pool.forcing, scene)
    }

    fn told(resource: &'a Resource, asking: Asking<'a>, forcing: &[Forcing], scene: &'a Scene<'a>) -> Story<'a> {
        let mut threads = Vec::new();
        for (asker, changes) in asking {
            let changes: Vec<&Change> = changes.iter().take(MOST_THREADS).collect();
            let origins = origins(scene, asker, &changes);
            threads
                .extend(changes.into_iter().zip(origins).flat_map(|(change, own)| follow(asker, change, own, scene)));
        }
        let unread: Vec<&Path> =
            forcing.iter().filter(|one| one.ground == Ground::Unread).map(|one| &one.path).collect();
        for thread in threads.iter_mut().filter(|thread| unread.iter().any(|path| path.overlaps(&thread.asked.path))) {
            (thread.spring, thread.origin) = (Spring::Unread, None);
        }
        // Beside an edit that is certain, a new argument is one too.
        if threads.iter().any(|thread| matches!(thread.spring, Spring::Own)) {
            let added = threads.iter_mut().filter(|thread| matches!(thread.spring, Spring::Unstored));
            added.for_each(|thread| thread.spring = Spring::Own);
        }
        let identity = |thread: &Thread<'a>| (thread.edit().map(|(edited, _)| &edited.address), thread.identity());
        let mut threads = distinct_by(threads, identity);
        threads.truncate(MOST_THREADS);
        let locator = scene.locator.filter(|_| resource.action == Action::Delete && resource.deposed.is_none());
        Story {
            scene,
            subject: resource,
            threads,
            removal: locator.and_then(|locator| locator.origin_of_removal(resource)),
        }
    }

    /// The most telling first.
    pub fn origins(&self) -> Vec<Origin> {
        let mut origins: Vec<Origin> = Vec::new();
        for origin in self.threads.iter().flat_map(|thread| &thread.origin).chain(&self.removal) {
            if !origins.iter().any(|known| known.span.is_at(&origin.span)) {
                origins.push(origin.clone());
            }
        }
        origins
    }

    pub fn is_all(&self, holds: impl Fn(&Spring<'_>) -> bool) -> bool {
        !self.threads.is_empty() && self.threads.iter().all(|thread| holds(&thread.spring))
    }

    /// Whether a data source that is read late is all there is to it.
    pub fn is_only_deferred(&self) -> bool {
        self.is_all(|spring| matches!(spring, Spring::Outside(Lead { source: Source::Deferred { .. }, .. })))
    }
}

impl<'a> Thread<'a> {
    /// The resource that somebody edited, and that change.
    pub fn edit(&self) -> Option<(&'a Resource, &Change)> {
        match self.spring {
            Spring::Own | Spring::Unstored => Some((self.asker, &self.asked)),
            Spring::Upstream { resource, change } => Some((resource, change)),
            _ => None,
        }
    }

    fn identity(&self) -> (Path, String) {
        let outside = match self.spring {
            Spring::Outside(Lead { source: Source::Deferred { data, .. } | Source::LookedUp { data, .. }, .. }) => data,
            Spring::Outside(Lead { source: Source::Made(made), .. }) => &made.address,
            _ => "",
        };
        (self.edit().map_or(&self.asked, |(_, change)| change).path.clone(), outside.to_owned())
    }
}

fn origins(scene: &Scene<'_>, resource: &Resource, changes: &[&Change]) -> Vec<Option<Origin>> {
    let found = scene.locator.filter(|_| !changes.is_empty()).map(|locator| locator.origins(resource, changes));
    found.unwrap_or_else(|| vec![None; changes.len()])
}

fn follow<'a>(asker: &'a Resource, asked: &Change, own: Option<Origin>, scene: &'a Scene<'a>) -> Vec<Thread<'a>> {
    let thread = |spring, origin| Thread { asker, asked: asked.clone(), spring, origin };
    let is_known = !asked.after.holds_unknown();
    let mut leads = scene.causes.behind(asker, &asked.path);
    leads.retain(|lead| lead.basis == Basis::Reference || own.is_none() || !is_known);
    if has_drifted(asker, asked) {
        return vec![thread(Spring::Drift, None)];
    }
    if leads.is_empty() {
        let spring = own_spring(asker, asked);
        let origin = own.filter(|_| is_known && !matches!(spring, Spring::Unwritten));
        return vec![thread(spring, origin)];
    }
    let of_lead = |lead: &'a Lead| match &lead.source {
        Source::Edit { resource, changes } => {
            let changes: Vec<&Change> = changes.iter().take(MOST_THREADS).collect();
            let found = origins(scene, resource, &changes);
            changes
                .into_iter()
                .zip(found)
                .map(|(change, origin)| thread(Spring::Upstream { resource, change }, origin))
                .collect()
        }
        Source::Made(made) if made.action == Action::Create => vec![thread(Spring::Outside(lead), own.clone())],
        _ => vec![thread(Spring::Outside(lead), None)],
    };
    leads.into_iter().take(MOST_THREADS).flat_map(of_lead).collect()
}

/// Whether apply only puts back what state had before refresh.
pub fn has_drifted(resource: &Resource, change: &Change) -> bool {
    let is_alike = |a: &Value, b: &Value| a.same_as(b) || a.is_empty() && b.is_empty();
    let state = resource.before_refresh.as_ref().map(|state| state.at(&change.path));
    state.is_some_and(|state| is_alike(state, &change.after) && !is_alike(state, &change.before))
}

fn own_spring<'a>(resource: &Resource, change: &Change) -> Spring<'a> {
    let steps = change.path.0.len();
    let is_forcing = resource.replace_paths.iter().any(|path| path.overlaps(&change.path));
    let is_argument = steps > 0 && change.path.argument() == change.path && is_forcing;
    let is_in_old_block = *resource.before.at(&change.path.prefix(steps.saturating_sub(1))) != Value::Null;
    let is_configured = |arguments: &std::collections::BTreeSet<String>| {
        change.path.0.first().and_then(|step| step.key()).is_some_and(|name| arguments.contains(name))
    };
    let is_scalar = |value: &Value| value.exposed_text().is_some() && !value.is_empty();
    match &resource.declared.arguments {
        _ if !is_argument || resource.held_in.is_some() => Spring::Own,
        Some(arguments)
            if steps == 1 && !is_configured(arguments) && change.after == Value::Null && is_scalar(&change.before) =>
        {
            Spring::Unwritten
        }
        _ if is_in_old_block && change.before.is_empty() && is_scalar(&change.after) => Spring::Unstored,
        _ => Spring::Own,
    }
}

/// The changes that ask for something, by the resource that has them.
type Asking<'a> = Vec<(&'a Resource, Vec<Change>)>;

fn asking<'a>(subject: &Subject<'a>, violation: &Violation<'a>) -> Asking<'a> {
    let resource = subject.resource();
    let own = match subject {
        Subject::Pool(outcome) => return of_pool(outcome, violation),
        Subject::Cluster { cluster, .. } => {
            at(resource, &cluster.changes, cluster.forcing.iter().map(|forcing| &forcing.path))
        }
        Subject::Other { .. } if resource.action == Action::Update => {
            diff(&Path::default(), &resource.before, &resource.after)
        }
        Subject::Other { .. } => resource
            .replace_paths
            .iter()
            .flat_map(|path| diff(path, resource.before.at(path), resource.after.at(path)))
            .collect(),
    };
    vec![(resource, own)]
}

fn of_pool<'a>(outcome: &'a Outcome<'a>, violation: &Violation<'a>) -> Asking<'a> {
    let pool = outcome.pool;
    let own = match &violation.breach {
        // Any update at all sends the count.
        Breach::HiddenRescale(..) => pool.changes.clone(),
        Breach::NoProfile | Breach::WeakEvidence(_) => Vec::new(),
        Breach::ApplyRejected(refusal) => at(pool.resource, &pool.changes, refusal.paths().iter()),
        Breach::ScalingBounds(
            Bounds::MinimumAboveMaximum(pair) | Bounds::MinimumAboveCount(pair) | Bounds::CountAboveMaximum(pair),
        ) => at(pool.resource, &pool.changes, pair.iter().flat_map(|(number, _)| &number.path)),
        _ if violation.losses.is_empty() => return of_losses(pool, &Vec::from_iter(&outcome.impact.losses)),
        _ => return of_losses(pool, &violation.losses),
    };
    vec![(pool.resource, own)]
}

fn of_losses<'a>(pool: &Pool<'a>, losses: &[&Loss<'a>]) -> Asking<'a> {
    let taints = losses.iter().filter_map(|loss| match loss.cause {
        Cause::Taint(taint) => Some(&taint.path),
        _ => None,
    });
    let paths = taints.chain(losses.iter().filter(|loss| loss.edit.is_none()).flat_map(|loss| &loss.paths));
    let own = [at(pool.resource, &pool.changes, paths), pool.deleting_changes()].concat();
    let edits = losses.iter().flat_map(|loss| &loss.edit).map(|edit| (edit.resource, edit.changes.clone()));
    edits.chain([(pool.resource, own)]).collect()
}

fn at<'p>(resource: &Resource, changes: &'p [Change], paths: impl Iterator<Item = &'p Path>) -> Vec<Change> {
    let paths: PathSet<'_> = paths.collect();
    let asking = changes.iter().filter(|change| paths.overlaps(&change.path)).take(Mark::MOST);
    let mut whole: Vec<Change> = asking.map(|change| change.of_whole_block(resource)).collect();
    whole.dedup_by(|a, b| a.path == b.path);
    whole
}
