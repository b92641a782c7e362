//! Ties each change that a finding is about to the edit behind it, or to why there is none.

use crate::impact::{Cause, Loss, Manner};
use crate::inventory::{Forcing, ForcingReason, Pool};
use crate::rules::{PlanContext, PoolChange, Subject, Violation};
use crate::terraform::highlight::Highlight;
use crate::terraform::plan::{Action, Change, Path, PathSet, Resource, Value, diff};
use crate::terraform::references::{Upstream, UpstreamBasis, UpstreamSource};
use crate::util::grouping::distinct_by;
use crate::util::span::Origin;

const MOST_ROOTS: usize = 12;

pub struct RootCauses<'a> {
    pub context: &'a PlanContext<'a>,
    pub subject: &'a Resource,
    pub roots: Vec<RootCause<'a>>,
    /// What no longer lists the subject, if that is why it is deleted.
    removal: Option<Origin>,
}

pub struct RootCause<'a> {
    /// The resource and the change that ask for what the finding is about.
    pub asker: &'a Resource,
    pub asked: Change,
    pub kind: CauseKind<'a>,
    pub origin: Option<Origin>,
}

pub enum CauseKind<'a> {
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
    Outside(&'a Upstream),
}

impl<'a> RootCauses<'a> {
    pub fn of(subject: &Subject<'a>, violation: &Violation<'a>, context: &'a PlanContext<'a>) -> RootCauses<'a> {
        let forcing = if let Subject::Pool(pool_change) = subject { pool_change.pool.forcing.as_slice() } else { &[] };
        RootCauses::traced(subject.resource(), asking(subject, violation), forcing, context)
    }

    /// Of all that apply does to a pool, whichever rule reports it.
    pub fn of_losses(pool_change: &'a PoolChange<'a>, context: &'a PlanContext<'a>) -> RootCauses<'a> {
        let (pool, losses) = (pool_change.pool, Vec::from_iter(&pool_change.impact.losses));
        let refused = pool_change.impact.refusals.iter().flat_map(|refusal| refusal.paths());
        let mut asking = of_losses(pool, &losses);
        asking.push((pool.resource, changes_at(pool.resource, &pool.changes, refused)));
        RootCauses::traced(pool.resource, asking, &pool.forcing, context)
    }

    fn traced(
        resource: &'a Resource,
        asking: Asking<'a>,
        forcing: &[Forcing],
        context: &'a PlanContext<'a>,
    ) -> RootCauses<'a> {
        let mut roots = Vec::new();
        for (asker, changes) in asking {
            let changes: Vec<&Change> = changes.iter().take(MOST_ROOTS).collect();
            let origins = origins(context, asker, &changes);
            roots
                .extend(changes.into_iter().zip(origins).flat_map(|(change, own)| follow(asker, change, own, context)));
        }
        let unread: Vec<&Path> =
            forcing.iter().filter(|one| one.reason == ForcingReason::Unread).map(|one| &one.path).collect();
        for root in roots.iter_mut().filter(|root| unread.iter().any(|path| path.overlaps(&root.asked.path))) {
            (root.kind, root.origin) = (CauseKind::Unread, None);
        }
        // Beside an edit that is certain, a new argument is one too.
        if roots.iter().any(|root| matches!(root.kind, CauseKind::Own)) {
            let added = roots.iter_mut().filter(|root| matches!(root.kind, CauseKind::Unstored));
            added.for_each(|root| root.kind = CauseKind::Own);
        }
        let identity = |root: &RootCause<'a>| (root.edit().map(|(edited, _)| &edited.address), root.identity());
        let mut roots = distinct_by(roots, identity);
        roots.truncate(MOST_ROOTS);
        let locator = context.locator.filter(|_| resource.action == Action::Delete && resource.deposed.is_none());
        RootCauses {
            context,
            subject: resource,
            roots,
            removal: locator.and_then(|locator| locator.origin_of_removal(resource)),
        }
    }

    /// The most telling first.
    pub fn origins(&self) -> Vec<Origin> {
        let mut origins: Vec<Origin> = Vec::new();
        for origin in self.roots.iter().flat_map(|root| &root.origin).chain(&self.removal) {
            if !origins.iter().any(|known| known.span.is_at(&origin.span)) {
                origins.push(origin.clone());
            }
        }
        origins
    }

    pub fn is_all(&self, holds: impl Fn(&CauseKind<'_>) -> bool) -> bool {
        !self.roots.is_empty() && self.roots.iter().all(|root| holds(&root.kind))
    }

    /// Whether a data source that is read late is all there is to it.
    pub fn is_only_deferred(&self) -> bool {
        self.is_all(|kind| matches!(kind, CauseKind::Outside(Upstream { source: UpstreamSource::Deferred { .. }, .. })))
    }
}

impl<'a> RootCause<'a> {
    /// The resource that somebody edited, and that change.
    pub fn edit(&self) -> Option<(&'a Resource, &Change)> {
        match self.kind {
            CauseKind::Own | CauseKind::Unstored => Some((self.asker, &self.asked)),
            CauseKind::Upstream { resource, change } => Some((resource, change)),
            _ => None,
        }
    }

    fn identity(&self) -> (Path, String) {
        let outside = match self.kind {
            CauseKind::Outside(Upstream {
                source: UpstreamSource::Deferred { data, .. } | UpstreamSource::LookedUp { data, .. },
                ..
            }) => data,
            CauseKind::Outside(Upstream { source: UpstreamSource::Made(made), .. }) => &made.address,
            _ => "",
        };
        (self.edit().map_or(&self.asked, |(_, change)| change).path.clone(), outside.to_owned())
    }
}

fn origins(context: &PlanContext<'_>, resource: &Resource, changes: &[&Change]) -> Vec<Option<Origin>> {
    let locator = context.locator.filter(|_| !changes.is_empty());
    let found = locator.map(|locator| locator.origins(resource, changes, context.unchanged_like(resource)));
    found.unwrap_or_else(|| vec![None; changes.len()])
}

fn follow<'a>(
    asker: &'a Resource,
    asked: &Change,
    own: Option<Origin>,
    context: &'a PlanContext<'a>,
) -> Vec<RootCause<'a>> {
    let root = |kind, origin| RootCause { asker, asked: asked.clone(), kind, origin };
    let is_known = !asked.after.holds_unknown();
    let mut upstreams = context.causes.behind(asker, &asked.path);
    upstreams.retain(|upstream| upstream.basis == UpstreamBasis::Reference || own.is_none() || !is_known);
    if has_drifted(asker, asked) {
        return vec![root(CauseKind::Drift, None)];
    }
    if upstreams.is_empty() {
        let kind = own_spring(asker, asked);
        let origin = own.filter(|_| is_known && !matches!(kind, CauseKind::Unwritten));
        return vec![root(kind, origin)];
    }
    let of_upstream = |upstream: &'a Upstream| match &upstream.source {
        UpstreamSource::Edit { resource, changes } => {
            let changes: Vec<&Change> = changes.iter().take(MOST_ROOTS).collect();
            let found = origins(context, resource, &changes);
            changes
                .into_iter()
                .zip(found)
                .map(|(change, origin)| root(CauseKind::Upstream { resource, change }, origin))
                .collect()
        }
        UpstreamSource::Made(made) if made.action == Action::Create => {
            vec![root(CauseKind::Outside(upstream), own.clone())]
        }
        _ => vec![root(CauseKind::Outside(upstream), None)],
    };
    upstreams.into_iter().take(MOST_ROOTS).flat_map(of_upstream).collect()
}

/// Whether apply only puts back what state had before refresh.
pub fn has_drifted(resource: &Resource, change: &Change) -> bool {
    let is_alike = |a: &Value, b: &Value| a.same_as(b) || a.is_empty() && b.is_empty();
    let state = resource.before_refresh.as_ref().map(|state| state.at(&change.path));
    state.is_some_and(|state| is_alike(state, &change.after) && !is_alike(state, &change.before))
}

fn own_spring<'a>(resource: &Resource, change: &Change) -> CauseKind<'a> {
    let steps = change.path.0.len();
    let is_forcing = resource.replace_paths.iter().any(|path| path.overlaps(&change.path));
    let is_argument = steps > 0 && change.path.argument() == change.path && is_forcing;
    let is_in_old_block = *resource.before.at(&change.path.prefix(steps.saturating_sub(1))) != Value::Null;
    let is_configured = |arguments: &std::collections::BTreeSet<String>| {
        change.path.0.first().and_then(|step| step.key()).is_some_and(|name| arguments.contains(name))
    };
    let is_scalar = |value: &Value| value.exposed_text().is_some() && !value.is_empty();
    match &resource.declared.arguments {
        _ if !is_argument || resource.held_in.is_some() => CauseKind::Own,
        Some(arguments)
            if steps == 1 && !is_configured(arguments) && change.after == Value::Null && is_scalar(&change.before) =>
        {
            CauseKind::Unwritten
        }
        // A provider may store a missing value as an empty string or 0. False is far more often a real value.
        _ if is_in_old_block
            && change.before.is_empty()
            && !matches!(change.before.exposed(), Value::Bool(_))
            && is_scalar(&change.after) =>
        {
            CauseKind::Unstored
        }
        _ => CauseKind::Own,
    }
}

/// The changes that ask for something, by the resource that has them.
type Asking<'a> = Vec<(&'a Resource, Vec<Change>)>;

fn asking<'a>(subject: &Subject<'a>, violation: &Violation<'a>) -> Asking<'a> {
    let resource = subject.resource();
    if let Some(triggers) = violation.detail.triggers() {
        return vec![(resource, triggers)];
    }
    let own = match subject {
        Subject::Pool(change) if violation.losses.is_empty() => {
            return of_losses(change.pool, &Vec::from_iter(&change.impact.losses));
        }
        Subject::Pool(change) => return of_losses(change.pool, &violation.losses),
        Subject::Cluster { cluster, .. } => {
            changes_at(resource, &cluster.changes, cluster.forcing.iter().map(|forcing| &forcing.path))
        }
        Subject::Deletion(_) | Subject::Other { .. } if resource.action == Action::Update => {
            diff(&Path::default(), &resource.before, &resource.after)
        }
        Subject::Deletion(_) | Subject::Other { .. } => resource
            .replace_paths
            .iter()
            .flat_map(|path| diff(path, resource.before.at(path), resource.after.at(path)))
            .collect(),
    };
    vec![(resource, own)]
}

fn of_losses<'a>(pool: &Pool<'a>, losses: &[&Loss<'a>]) -> Asking<'a> {
    let taints = losses.iter().filter_map(|loss| match loss.cause {
        Cause::Taint(taint) => Some(&taint.path),
        _ => None,
    });
    let paths = taints.chain(losses.iter().filter(|loss| loss.edit.is_none()).flat_map(|loss| &loss.paths));
    let mut own = [changes_at(pool.resource, &pool.changes, paths), pool.deleting_changes()].concat();
    // Of two edits, the one that asks for no drain makes the error.
    let harsh: Vec<&Path> = losses
        .iter()
        .filter(|loss| !matches!(loss.manner, Manner::Drained))
        .flat_map(|loss| &loss.paths)
        .take(Highlight::MOST)
        .collect();
    own.sort_by_key(|change| !harsh.iter().any(|path| path.overlaps(&change.path)));
    let edits = losses.iter().flat_map(|loss| &loss.edit).map(|edit| (edit.resource, edit.changes.clone()));
    edits.chain([(pool.resource, own)]).collect()
}

/// A change inside a block that is new or gone stands for that whole block.
pub(super) fn changes_at<'p>(
    resource: &Resource,
    changes: &'p [Change],
    paths: impl Iterator<Item = &'p Path>,
) -> Vec<Change> {
    let paths: PathSet<'_> = paths.collect();
    let asking = changes.iter().filter(|change| paths.overlaps(&change.path)).take(Highlight::MOST);
    let mut whole: Vec<Change> = asking.map(|change| change.of_whole_block(resource)).collect();
    whole.dedup_by(|a, b| a.path == b.path);
    whole
}
