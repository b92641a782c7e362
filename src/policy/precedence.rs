//! Which of one subject's violations are shown. It chooses what comes first, and hides nothing that would block.

use std::cmp::Reverse;

use crate::registry::{Role, Rule, StandsIn};
use crate::severity::Severity;

/// How far a waiver reaches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cover {
    /// It has no fingerprint, so it accepts its rule, whatever else the change does.
    Rule,
    /// It was written for this very change.
    Change,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub rule: Rule,
    /// None if the rule is off.
    pub severity: Option<Severity>,
    pub cover: Option<Cover>,
}

/// Positions are those of the cases.
#[derive(Default)]
pub struct Order {
    pub shown: Vec<Shown>,
    /// The cases that no other stands in for, each with those that it stands in for.
    pub heard: Vec<(usize, Vec<Rule>)>,
}

pub struct Shown {
    pub position: usize,
    pub stands_in_for: Vec<Rule>,
    pub behind: Vec<usize>,
}

pub fn arrange(cases: &[Case]) -> Order {
    let stand_in = |position: usize| cases.iter().position(|other| stands_in(other, cases[position].rule));
    let stood_for = |position: usize| -> Vec<Rule> {
        (0..cases.len()).filter(|other| stand_in(*other) == Some(position)).map(|other| cases[other].rule).collect()
    };
    let show = |position, behind| Shown { position, stands_in_for: stood_for(position), behind };
    let heard = (0..cases.len()).filter(|position| stand_in(*position).is_none());
    let mut order = Order { heard: heard.map(|position| (position, stood_for(position))).collect(), shown: Vec::new() };

    // A consequence that stands in for a cause takes its place in the line.
    let mut line: Vec<usize> =
        (0..cases.len()).filter(|position| cases[*position].rule.role() == Role::Cause).collect();
    line.sort_by_key(|position| (Reverse(cases[*position].severity), cases[*position].rule));
    line = line.into_iter().map(|position| stand_in(position).unwrap_or(position)).collect();
    line.retain(|position| cases[*position].severity.is_some());

    let is_grave = |position: &usize| cases[*position].severity > Some(Severity::Note);
    while let Some(first) = line.first().copied() {
        line.retain(|position| *position != first && is_grave(position));
        let speaks_for = |other: &usize| match cases[first].cover {
            Some(cover) => cover == Cover::Change,
            None => cases[first].severity >= cases[*other].severity,
        };
        let causes = line.iter().copied().filter(|position| cases[*position].rule.role() == Role::Cause);
        let behind: Vec<usize> = causes.filter(speaks_for).collect();
        line.retain(|position| !behind.contains(position));
        order.shown.push(show(first, behind));
    }
    for role in [Role::Beside, Role::Notice, Role::Footnote] {
        let has_company = role != Role::Footnote || !order.shown.is_empty();
        let is_due = |position: &usize| {
            cases[*position].rule.role() == role && cases[*position].severity.is_some() && has_company
        };
        let is_new = |position: &usize| order.shown.iter().all(|shown| shown.position != *position);
        let due: Vec<usize> = order.heard.iter().map(|(position, _)| *position).filter(is_due).filter(is_new).collect();
        order.shown.extend(due.into_iter().map(|position| show(position, Vec::new())));
    }
    order
}

fn stands_in(case: &Case, rule: Rule) -> bool {
    match case.rule.stands_in() {
        StandsIn::AsCaseOf(rules) => rules.contains(&rule),
        StandsIn::WhileOn(rules) => case.severity.is_some() && rules.contains(&rule),
        StandsIn::Alone => false,
    }
}

#[cfg(test)]
mod tests {
    use Rule::*;
    use Severity::*;

    use super::*;

    fn shown(cases: &[(Rule, Option<Severity>, Option<Cover>)]) -> Vec<Rule> {
        let cases: Vec<Case> = cases.iter().map(|&(rule, severity, cover)| Case { rule, severity, cover }).collect();
        arrange(&cases).shown.iter().map(|shown| cases[shown.position].rule).collect()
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
        assert_eq!(with(Some(Cover::Change)), [MinCountRoll]);
        assert_eq!(with(Some(Cover::Rule)), [MinCountRoll, HiddenRescale, ScaleDown]);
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
