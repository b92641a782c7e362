//! Which of one subject's violations are shown. It chooses what comes first, and hides nothing that would block.

use std::cmp::Reverse;

use crate::rules::Severity;
use crate::rules::{Role, Rule, StandsIn};

/// How far a waiver reaches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaiverScope {
    /// It has no fingerprint, so it accepts its rule, whatever else the change does.
    Rule,
    /// It was written for this very change.
    Change,
}

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub rule: Rule,
    /// None if the rule is off.
    pub severity: Option<Severity>,
    pub cover: Option<WaiverScope>,
}

/// Positions are those of the cases.
#[derive(Default)]
pub struct Arrangement {
    pub shown: Vec<Shown>,
    /// The cases that no other stands in for, each with those that it stands in for.
    pub heard: Vec<(usize, Vec<Rule>)>,
}

pub struct Shown {
    pub position: usize,
    pub stands_in_for: Vec<Rule>,
    pub behind: Vec<usize>,
}

pub fn arrange(candidates: &[Candidate]) -> Arrangement {
    let stand_in = |position: usize| candidates.iter().position(|other| stands_in(other, candidates[position].rule));
    let stood_for = |position: usize| -> Vec<Rule> {
        (0..candidates.len())
            .filter(|other| stand_in(*other) == Some(position))
            .map(|other| candidates[other].rule)
            .collect()
    };
    let show = |position, behind| Shown { position, stands_in_for: stood_for(position), behind };
    let heard = (0..candidates.len()).filter(|position| stand_in(*position).is_none());
    let mut order =
        Arrangement { heard: heard.map(|position| (position, stood_for(position))).collect(), shown: Vec::new() };

    // A consequence that stands in for a cause takes its place in the line.
    let mut line: Vec<usize> =
        (0..candidates.len()).filter(|position| candidates[*position].rule.definition().role == Role::Cause).collect();
    line.sort_by_key(|position| (Reverse(candidates[*position].severity), candidates[*position].rule));
    line = line.into_iter().map(|position| stand_in(position).unwrap_or(position)).collect();
    line.retain(|position| candidates[*position].severity.is_some());

    let is_grave = |position: &usize| candidates[*position].severity > Some(Severity::Note);
    while let Some(first) = line.first().copied() {
        line.retain(|position| *position != first && is_grave(position));
        let speaks_for = |other: &usize| match candidates[first].cover {
            Some(cover) => cover == WaiverScope::Change,
            None => candidates[first].severity >= candidates[*other].severity,
        };
        let causes =
            line.iter().copied().filter(|position| candidates[*position].rule.definition().role == Role::Cause);
        let behind: Vec<usize> = causes.filter(speaks_for).collect();
        line.retain(|position| !behind.contains(position));
        order.shown.push(show(first, behind));
    }
    for role in [Role::Beside, Role::Notice, Role::Footnote] {
        let has_company = role != Role::Footnote || !order.shown.is_empty();
        let is_due = |position: &usize| {
            candidates[*position].rule.definition().role == role
                && candidates[*position].severity.is_some()
                && has_company
        };
        let is_new = |position: &usize| order.shown.iter().all(|shown| shown.position != *position);
        let due: Vec<usize> = order.heard.iter().map(|(position, _)| *position).filter(is_due).filter(is_new).collect();
        order.shown.extend(due.into_iter().map(|position| show(position, Vec::new())));
    }
    order
}

fn stands_in(candidate: &Candidate, rule: Rule) -> bool {
    match candidate.rule.definition().stands_in {
        StandsIn::AsCaseOf(rules) => rules.contains(&rule),
        StandsIn::WhileOn(rules) => candidate.severity.is_some() && rules.contains(&rule),
        StandsIn::Alone => false,
    }
}

#[cfg(test)]
mod tests {
    use Rule::*;
    use Severity::*;

    use super::*;

    fn shown(candidates: &[(Rule, Option<Severity>, Option<WaiverScope>)]) -> Vec<Rule> {
        let candidates: Vec<Candidate> =
            candidates.iter().map(|&(rule, severity, cover)| Candidate { rule, severity, cover }).collect();
        arrange(&candidates).shown.iter().map(|shown| candidates[shown.position].rule).collect()
    }

    #[test]
    fn an_open_waiver_passes_the_word_to_the_next_cause() {
        let with = |cover| {
            shown(&[
                (MinCountRoll, Some(Error), cover),
                (HiddenRescale, Some(Error), cover),
                (ScaleDown, Some(Error), None),
            ])
        };
        assert_eq!(with(None), [MinCountRoll]);
        assert_eq!(with(Some(WaiverScope::Change)), [MinCountRoll]);
        assert_eq!(with(Some(WaiverScope::Rule)), [MinCountRoll, HiddenRescale, ScaleDown]);
    }

    #[test]
    fn a_stand_in_speaks_for_its_own_cause_and_for_no_graver_one() {
        let with = |stateful| {
            shown(&[(NodeRoll, Some(Error), None), (ScaleDown, Some(Error), None), (StatefulDestroy, stateful, None)])
        };
        assert_eq!(with(Some(Error)), [StatefulDestroy]);
        assert_eq!(with(Some(Warning)), [StatefulDestroy, ScaleDown]);
        assert_eq!(with(None), [NodeRoll]);
        assert_eq!(
            shown(&[(TagReplace, None, None), (PoolReplace, Some(Error), None), (WeakEvidence, Some(Note), None)]),
            []
        );
    }
}
