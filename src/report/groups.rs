//! One edit that reaches several pools is shown once.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::PlanReport;
use crate::findings::Rule;
use crate::findings::Severity;
use crate::findings::{Act, Finding, Patching, Remedy};
use crate::fix::{FileDiff, Series};
use crate::terraform::highlight::{Highlight, ShownValue};
use crate::util::grouping::{distinct, distinct_by};
use crate::util::span::Origin;
use crate::util::text::{counted, listed, quoted};

/// How many pools of a group have their own lines. JSON has the rest.
pub const MOST_POOLS: usize = 10;
const MOST_DIFF_LINES: usize = 80;

pub type PlanFinding<'r> = (&'r PlanReport, &'r Finding);

pub struct Group<'r> {
    pub entries: Vec<PlanFinding<'r>>,
    /// The first finding, with what the others add to it.
    pub whole: Cow<'r, Finding>,
}

/// What two findings must share to be shown as one.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'r> {
    rule: Rule,
    severity: Severity,
    edit: SharedEdit<'r>,
    steps: Vec<&'r str>,
    patch: Option<&'r str>,
    waiver: Option<(&'r str, [Option<&'r str>; 2])>,
    covers: &'r [Rule],
}

#[derive(PartialEq, Eq, Hash)]
enum SharedEdit<'r> {
    At(Vec<(&'r Path, usize, (usize, usize))>),
    /// Without a source line, the same change of the same attributes stands for one edit.
    Changes(Vec<(String, Option<&'r ShownValue>, &'r str)>),
    /// The finding's own number.
    Unknown(usize),
}

impl<'r> Likeness<'r> {
    fn of(finding: &'r Finding, number: usize) -> Likeness<'r> {
        let place = |origin: &'r Origin| (origin.span.file.as_path(), origin.span.line, origin.span.columns);
        let change =
            |mark: &'r Highlight| (mark.path.to_string(), mark.is_change().then_some(&mark.shown), mark.label.as_str());
        Likeness {
            rule: finding.rule,
            severity: finding.severity,
            edit: match (finding.origins.as_slice(), finding.message.highlights.as_slice()) {
                ([], []) => SharedEdit::Unknown(number),
                ([], highlights) => SharedEdit::Changes(highlights.iter().map(change).collect()),
                (origins, _) => SharedEdit::At(origins.iter().map(place).collect()),
            },
            steps: finding.message.fix.iter().map(|step| step.text.as_str()).collect(),
            patch: finding.offer().map(|offer| offer.does.as_str()),
            waiver: finding
                .waived
                .as_ref()
                .map(|waived| (waived.reason.as_str(), [&waived.renewal, &waived.unbounded].map(Option::as_deref))),
            covers: &finding.covers,
        }
    }
}

/// Findings join only if they ask for the same steps. The order of each group's first is kept.
pub fn of(findings: Vec<PlanFinding<'_>>) -> Vec<Group<'_>> {
    let mut positions = HashMap::new();
    let mut groups: Vec<Vec<PlanFinding<'_>>> = Vec::new();
    for (number, entry @ (_, finding)) in findings.into_iter().enumerate() {
        let key = Likeness::of(finding, number);
        let position = *positions.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(entry);
    }
    groups.into_iter().map(|entries| Group { whole: merged(&entries), entries }).collect()
}

impl Group<'_> {
    /// The patches of its findings, as one.
    pub fn diff(&self) -> Vec<FileDiff> {
        let offers = self.entries.iter().filter_map(|(_, finding)| finding.offer());
        match distinct_by(offers, |offer| Rc::as_ptr(&offer.patch)).as_slice() {
            [only] => only.patch.diff.clone(),
            several => {
                let mut series = Series::default();
                several.iter().for_each(|offer| _ = series.add(&offer.patch));
                series.diff()
            }
        }
    }
}

/// A diff's lines for reading, not for applying.
pub fn diff_lines(diff: &str) -> impl Iterator<Item = String> {
    let rest = diff.lines().count().checked_sub(MOST_DIFF_LINES).filter(|rest| *rest > 0);
    let shown = diff.lines().take(MOST_DIFF_LINES).map(|line| line.replace('\t', "  ").replace('\u{feff}', ""));
    shown.chain(rest.map(|rest| format!("# poolguard fix prints the other {}", counted(rest, "line"))))
}

fn merged<'r>(entries: &[PlanFinding<'r>]) -> Cow<'r, Finding> {
    let [(_, first), _, ..] = entries else { return Cow::Borrowed(entries[0].1) };
    let all = || entries.iter().map(|(_, finding)| *finding);
    let shown: Vec<&Finding> = all().take(MOST_POOLS).collect();
    let mut whole = (*first).clone();
    let words = &mut whole.message;
    // Pools inside one resource share its address, so only their names tell which are meant.
    let names: Option<Vec<String>> = all()
        .skip(1)
        .map(|other| {
            other.pool.as_deref().filter(|_| other.address == first.address && other.pool != first.pool).map(quoted)
        })
        .collect();
    let others = names
        .map_or_else(|| counted(entries.len() - 1, if first.pool.is_some() { "more pool" } else { "other" }), listed);
    words.summary += &format!(" (and likewise {others})");
    words.cause = lines(&shown, |finding| &finding.message.cause);
    words.effect = lines(&shown, |finding| std::slice::from_ref(&finding.message.effect)).join(" ");
    if shown.iter().all(|finding| finding.message.effect == first.message.effect) && !words.effect.is_empty() {
        words.effect.insert_str(0, "For each of them: ");
    }
    words.evidence = lines(&shown, |finding| &finding.message.evidence);
    let together = if first.goes_in_turn { &shown[..1] } else { &shown };
    merge_steps(&mut words.fix, together.iter().map(|finding| finding.message.fix.as_slice()));
    if let Patching::Offered(offer) = &mut whole.patching {
        let offers = together.iter().filter_map(|finding| finding.offer());
        merge_steps(&mut offer.next, offers.map(|offer| offer.next.as_slice()));
    }
    whole.nodes_removed_max =
        all().map(|finding| finding.nodes_removed_max).reduce(|a, b| Some(a?.saturating_add(b?))).flatten();
    whole.at_risk.data_lost = distinct(all().flat_map(|finding| finding.at_risk.data_lost.clone()));
    let mut seen = HashSet::new();
    whole.at_risk.volumes =
        all().flat_map(|finding| &finding.at_risk.volumes).filter(|row| seen.insert(row.cells())).cloned().collect();
    whole.at_risk.volumes.sort_by_key(|row| Reverse(row.is_grave));
    whole.waiver = shown.iter().flat_map(|finding| finding.waiver.clone()).collect();
    Cow::Owned(whole)
}

/// What all of them say, once. What only some say comes after their names.
fn lines<'f>(findings: &[&'f Finding], of: impl Fn(&'f Finding) -> &'f [String]) -> Vec<String> {
    let said = distinct(findings.iter().flat_map(|finding| of(finding)).filter(|line| !line.is_empty()).cloned());
    let attributed = |line: String| {
        let speakers: Vec<&str> = findings
            .iter()
            .filter(|finding| of(finding).contains(&line))
            .map(|finding| finding.pool.as_deref().unwrap_or(&finding.address))
            .collect();
        if speakers.len() == findings.len() { line } else { format!("For {}: {line}", listed(speakers)) }
    };
    said.into_iter().map(attributed).collect()
}

fn merge_steps<'s>(first: &mut [Remedy], all: impl Iterator<Item = &'s [Remedy]> + Clone) {
    for (position, step) in first.iter_mut().enumerate() {
        step.act = act(all.clone().filter_map(|steps| steps.get(position)));
    }
}

/// Commands are lined up from their last, so that every cordon comes before any drain.
fn act<'s>(steps: impl Iterator<Item = &'s Remedy> + Clone) -> Act {
    let acts = steps.clone().map(|step| &step.act);
    match acts.clone().next() {
        Some(Act::Run(_)) => {
            let mut lines: Vec<(usize, String)> =
                steps.flat_map(|step| step.code().into_iter().rev().enumerate()).collect();
            lines.sort_by_key(|(from_last, _)| Reverse(*from_last));
            Act::Run(distinct(lines.into_iter().map(|(_, line)| line)))
        }
        Some(Act::Move(_)) => {
            let moves = acts.flat_map(|act| if let Act::Move(moves) = act { moves.as_slice() } else { &[] });
            Act::Move(distinct(moves.cloned()))
        }
        other => other.cloned().unwrap_or(Act::Advice),
    }
}
