//! The audit's last lines: what was survived, what was left out, and what the evidence lacks.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;

use super::damage::Effect;
use super::gaps::Gap;
use super::judge::Relevance;
use super::scenario::ScenarioKind;
use super::{Played, Request};
use crate::kubernetes::{Facts, dump_command};
use crate::rules::Severity;
use crate::util::text::{counted, listed};

/// The age of younger evidence is not worth a line.
const FRESH: SignedDuration = SignedDuration::from_mins(15);

pub struct Conclusion {
    /// An error if a scenario that has to be survived is not, and a warning if that is in doubt.
    pub severity: Severity,
    pub sentence: String,
    /// What was ignored or not played, and the age of a snapshot.
    pub remarks: Vec<String>,
    /// The required kinds of which the cluster has no scenario.
    pub unplayed: Vec<ScenarioKind>,
    /// What the evidence lacks.
    pub missing: Vec<String>,
    /// The command for a dump that has it.
    pub dump_command: Option<String>,
}

impl Conclusion {
    pub(super) fn of(
        all: &[Played<'_>],
        kinds: &BTreeSet<ScenarioKind>,
        gaps: &[Gap],
        facts: &Facts,
        request: &Request<'_>,
    ) -> Conclusion {
        let required: Vec<&Played<'_>> = all.iter().filter(|played| played.is_required).collect();
        let failing = required.iter().filter(|played| played.fails()).count();
        let may_fail = |played: &&Played<'_>| played.told().any(|one| one.damage.effect() >= Effect::NodeDown);
        let scenarios = counted(required.len(), "required scenario");
        let scope = format!("{scenarios} ({})", Vec::from_iter(kinds.iter().map(|kind| kind.name())).join(", "));
        let (severity, sentence) = match () {
            _ if failing > 0 => (Severity::Error, format!("The cluster fails {failing} of {scope}.")),
            _ if required.iter().any(|played| played.is_in_doubt) => {
                (Severity::Warning, format!("Nothing is known to fail in {scope}, but the evidence is incomplete."))
            }
            _ if required.iter().any(may_fail) => (Severity::Warning, format!("Nothing is sure to fail in {scope}.")),
            _ => (Severity::Note, survived(&required)),
        };
        let taken_at = facts.taken_at.filter(|time| request.now.duration_since(*time) > FRESH);
        let taken_at = taken_at.map(|time| format!("The snapshot was taken at {time:.0}."));
        let unplayed = unplayed(all, kinds);
        let others = [ignored(all), unmatched_ignores(all, request), taken_at].into_iter().flatten();
        Conclusion {
            severity,
            sentence,
            remarks: unplayed.iter().map(|kind| kind.unplayed()).chain(others).collect(),
            unplayed,
            missing: gaps.iter().map(|gap| gap.sentence.clone()).collect(),
            dump_command: gaps.iter().any(|gap| gap.is_collectable).then(|| dump_command::for_cluster(facts)),
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.severity == Severity::Error
    }
}

fn survived(required: &[&Played<'_>]) -> String {
    let of_kind = |alike: &[&Played<'_>]| {
        let (kind, place) = (alike[0].scenario.kind, alike[0].scenario.kind.place());
        let target = match alike {
            [only] => format!("{place} {}", only.scenario.target),
            _ => format!("any one of {}", counted(alike.len(), place)),
        };
        match kind {
            ScenarioKind::Now => None,
            ScenarioKind::Node | ScenarioKind::Pool => Some(format!("the loss of {target}")),
            ScenarioKind::Roll => Some(format!("a roll of {target}")),
            ScenarioKind::Zone => Some(format!("an outage of {target}")),
        }
    };
    match listed(required.chunk_by(|a, b| a.scenario.kind == b.scenario.kind).filter_map(of_kind)) {
        events if events.is_empty() => {
            "No node is down now, no volume is out of service, and no pod is stranded.".to_owned()
        }
        events => format!("The cluster survives {events}."),
    }
}

/// The kinds that have to be survived, and of which the cluster has no scenario.
fn unplayed(all: &[Played<'_>], kinds: &BTreeSet<ScenarioKind>) -> Vec<ScenarioKind> {
    let is_unplayed = |kind: &ScenarioKind| all.iter().all(|played| played.scenario.kind != *kind && !played.is_named);
    kinds.iter().copied().filter(is_unplayed).collect()
}

fn ignored(all: &[Played<'_>]) -> Option<String> {
    let mut by_noun: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for one in all.iter().flat_map(|played| &played.damages).filter(|one| one.relevance == Relevance::Ignored) {
        by_noun.entry(one.damage.noun()).or_default().insert(&one.name);
    }
    let counts = listed(by_noun.iter().map(|(noun, names)| counted(names.len(), noun)));
    (!by_noun.is_empty()).then(|| format!("audit-ignore leaves out {counts}."))
}

/// Such an entry is misspelt or no longer needed. Only an audit of every scenario can tell.
fn unmatched_ignores(all: &[Played<'_>], request: &Request<'_>) -> Option<String> {
    let matched: BTreeSet<&usize> =
        all.iter().flat_map(|played| &played.damages).flat_map(|one| &one.ignored_by).collect();
    let entries = request.config.audit_ignore.iter().enumerate();
    let unmatched = listed(entries.filter(|(position, _)| !matched.contains(position)).map(|(_, entry)| entry.clone()));
    (request.scenarios.is_empty() && !unmatched.is_empty())
        .then(|| format!("In audit-ignore, nothing that is at risk matches {unmatched}."))
}
