//! Holds one violation against the waivers that name it.

use std::path::Path;

use jiff::civil::Date;

use super::Settings;
use super::first_fingerprint::FirstFingerprint;
use super::precedence::WaiverScope;
use super::usage::WaiverId;
use crate::policy::config::{Waiver, Waivers};
use crate::rules::Rule;
use crate::rules::Severity;
use crate::rules::Subject;

#[derive(Clone)]
pub enum WaiverStatus<'a> {
    Unwaived,
    Waived {
        waiver: &'a Waiver,
        /// None for the command line.
        file: Option<&'a Path>,
        /// Without the waiver.
        severity: Severity,
    },
    Expired(Date),
    ForAnotherChange(&'a str),
    /// Its fingerprint is of the first kind and was made over a hidden id, so any pool may share it.
    OverHiddenId(&'a str),
}

impl WaiverStatus<'_> {
    pub(super) fn scope(&self) -> Option<WaiverScope> {
        let WaiverStatus::Waived { waiver, .. } = self else { return None };
        Some(if waiver.change.is_some() { WaiverScope::Change } else { WaiverScope::Rule })
    }
}

/// Also returns every waiver that covers the violation.
pub(super) fn consult<'a>(
    subject: &Subject<'_>,
    rule: Rule,
    severity: Severity,
    (current, first): (&str, Option<FirstFingerprint>),
    settings: Settings<'a>,
) -> (WaiverStatus<'a>, Vec<WaiverId>) {
    let prints: Vec<&str> = [current].into_iter().chain(first.as_ref().map(|first| first.digits.as_str())).collect();
    let naming = |set: &'a Waivers| {
        set.naming(rule, &subject.resource().address, &prints).into_iter().map(move |position| (set, position))
    };
    let standing = |(set, position): (&'a Waivers, usize)| {
        let waiver = &set.all[position];
        let waiver_status = match (waiver.change.as_deref(), waiver.expired(settings.today)) {
            (Some(change), _) if !prints.contains(&change) => WaiverStatus::ForAnotherChange(change),
            (Some(change), _) if change != current && first.as_ref().is_some_and(|first| first.is_over_hidden_id) => {
                WaiverStatus::OverHiddenId(change)
            }
            (_, Some(last_day)) => WaiverStatus::Expired(last_day),
            (_, None) => WaiverStatus::Waived { waiver, file: set.file.as_deref(), severity },
        };
        (waiver_status, (set.file.clone(), position))
    };
    let standings: Vec<_> =
        [&settings.config.waivers, settings.for_this_run].into_iter().flat_map(naming).map(standing).collect();
    let rank = |waiver_status: &&WaiverStatus<'_>| match waiver_status {
        WaiverStatus::Waived { waiver, .. } => u8::from(waiver.change.is_none()),
        WaiverStatus::OverHiddenId(_) => 2,
        WaiverStatus::Expired(_) => 3,
        WaiverStatus::ForAnotherChange(_) | WaiverStatus::Unwaived => 4,
    };
    let most_telling = standings
        .iter()
        .map(|(waiver_status, _)| waiver_status)
        .min_by_key(rank)
        .cloned()
        .unwrap_or(WaiverStatus::Unwaived);
    (
        most_telling,
        standings.into_iter().filter(|(waiver_status, _)| waiver_status.scope().is_some()).map(|(_, id)| id).collect(),
    )
}
