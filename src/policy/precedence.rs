//! Which of one subject's violations are shown. It chooses what comes first, and hides nothing that would block.

use std::cmp::Reverse;

use crate::rules::Severity;
use crate::rules::{Role, Rule, Supersedes};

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
    pub scope: Option<WaiverScope>,
}

/// Each position is that of a candidate.
pub struct Arrangement {
    pub shown: Vec<Shown>,
    /// The candidates that no other supersedes, each with the rules that it supersedes itself.
    pub not_superseded: Vec<(usize, Vec<Rule>)>,
}

pub struct Shown {
    pub position: usize,
    pub superseded: Vec<Rule>,
    /// The lesser causes that its finding mentions, and that get none of their own.
    pub behind: Vec<usize>,
}

pub fn arrange(candidates: &[Candidate]) -> Arrangement {
    let all = || 0..candidates.len();
    let superseded_by = |position: usize| -> Vec<Rule> {
        all()
            .filter(|other| superseder(candidates, *other) == Some(position))
            .map(|other| candidates[other].rule)
            .collect()
    };
    let not_superseded: Vec<usize> = all().filter(|position| superseder(candidates, *position).is_none()).collect();
    let mut shown = shown_causes(candidates);
    for role in [Role::Consequence, Role::Notice, Role::Footnote] {
        let is_allowed = role != Role::Footnote || !shown.is_empty();
        for &position in not_superseded.iter().filter(|_| is_allowed) {
            let is_new = shown.iter().all(|(earlier, _)| *earlier != position);
            if role_of(&candidates[position]) == role && candidates[position].severity.is_some() && is_new {
                shown.push((position, Vec::new()));
            }
        }
    }
    let show =
        |(position, behind): (usize, Vec<usize>)| Shown { position, superseded: superseded_by(position), behind };
    Arrangement {
        shown: shown.into_iter().map(show).collect(),
        not_superseded: not_superseded.into_iter().map(|position| (position, superseded_by(position))).collect(),
    }
}

/// The most severe cause is shown, with the lesser ones behind it. A cause that is superseded is shown as the rule
/// that supersedes it. A waiver with no fingerprint accepts only its own rule, so then the next cause is shown too.
fn shown_causes(candidates: &[Candidate]) -> Vec<(usize, Vec<usize>)> {
    let is_cause = |position: &usize| role_of(&candidates[*position]) == Role::Cause;
    let mut queue: Vec<usize> = (0..candidates.len()).filter(is_cause).collect();
    queue.sort_by_key(|position| (Reverse(candidates[*position].severity), candidates[*position].rule));
    queue = queue.into_iter().map(|position| superseder(candidates, position).unwrap_or(position)).collect();
    queue.retain(|position| candidates[*position].severity.is_some());
    let mut shown = Vec::new();
    while let Some(first) = queue.first().copied() {
        queue.retain(|position| *position != first && candidates[*position].severity > Some(Severity::Note));
        let goes_behind = |other: &usize| match candidates[first].scope {
            Some(scope) => scope == WaiverScope::Change,
            None => candidates[first].severity >= candidates[*other].severity,
        };
        let behind: Vec<usize> = queue.iter().copied().filter(is_cause).filter(goes_behind).collect();
        queue.retain(|position| !behind.contains(position));
        shown.push((first, behind));
    }
    shown
}

fn role_of(candidate: &Candidate) -> Role {
    candidate.rule.definition().role
}

/// The candidate that supersedes the one at `position`.
fn superseder(candidates: &[Candidate], position: usize) -> Option<usize> {
    let rule = candidates[position].rule;
    candidates.iter().position(|other| match other.rule.definition().supersedes {
        Supersedes::AsSpecialCase(rules) => rules.contains(&rule),
        Supersedes::WhileOn(rules) => other.severity.is_some() && rules.contains(&rule),
        Supersedes::Nothing => false,
    })
}

#[cfg(test)]
mod tests {
    use Rule::*;
    use Severity::*;

    use super::*;

    fn shown(candidates: &[(Rule, Option<Severity>, Option<WaiverScope>)]) -> Vec<Rule> {
        let candidates: Vec<Candidate> =
            candidates.iter().map(|&(rule, severity, scope)| Candidate { rule, severity, scope }).collect();
        arrange(&candidates).shown.iter().map(|shown| candidates[shown.position].rule).collect()
    }

    #[test]
    fn a_waiver_with_no_fingerprint_lets_the_next_cause_be_shown() {
        let with = |scope| {
            shown(&[
                (MinCountRoll, Some(Error), scope),
                (HiddenRescale, Some(Error), scope),
                (ScaleDown, Some(Error), None),
            ])
        };
        assert_eq!(with(None), [MinCountRoll]);
        assert_eq!(with(Some(WaiverScope::Change)), [MinCountRoll]);
        assert_eq!(with(Some(WaiverScope::Rule)), [MinCountRoll, HiddenRescale, ScaleDown]);
    }

    #[test]
    fn a_rule_that_supersedes_a_cause_hides_no_graver_one() {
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
