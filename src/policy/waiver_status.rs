//! Holds one violation against the waivers that name it.

use std::path::Path;

use jiff::civil::Date;

use super::Settings;
use super::fingerprint::Fingerprints;
use super::first_fingerprint::FirstFingerprint;
use super::precedence::WaiverScope;
use super::usage::WaiverId;
use crate::policy::config::{Excess, Waiver, Waivers};
use crate::rules::{Harm, Severity, Subject, Violation};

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
    /// It names the finding, which does more harm than it accepts.
    Exceeded(Excess),
    Expired(Date),
    ForAnotherChange(&'a str),
    /// It is for the same edit, but was made when no volume was seen to be lost.
    MadeWithoutLostVolumes(&'a str),
    /// Its fingerprint is of the first kind and was made over a hidden id, so any pool may share it.
    OverHiddenId(&'a str),
}

impl WaiverStatus<'_> {
    pub(super) fn scope(&self) -> Option<WaiverScope> {
        let WaiverStatus::Waived { waiver, .. } = self else { return None };
        Some(if waiver.change.is_some() { WaiverScope::Change } else { WaiverScope::Rule })
    }

    /// Of several waivers, the finding tells of the one with the lowest rank.
    fn rank(&self) -> u8 {
        match self {
            WaiverStatus::Waived { waiver, .. } => u8::from(waiver.change.is_none()),
            WaiverStatus::Exceeded(_) => 2,
            WaiverStatus::OverHiddenId(_) | WaiverStatus::MadeWithoutLostVolumes(_) => 3,
            WaiverStatus::Expired(_) => 4,
            WaiverStatus::ForAnotherChange(_) | WaiverStatus::Unwaived => 5,
        }
    }
}

/// A violation that is grave enough to need a waiver.
pub(super) struct Waivable<'w, 'a> {
    pub subject: &'w Subject<'a>,
    pub violation: &'w Violation<'a>,
    pub severity: Severity,
    pub fingerprints: &'w Fingerprints,
    pub first: Option<FirstFingerprint>,
}

impl Waivable<'_, '_> {
    /// Also returns every waiver that is in use for the violation.
    pub fn consult<'s>(&self, settings: Settings<'s>) -> (WaiverStatus<'s>, Vec<WaiverId>) {
        let (mut most_telling, mut in_use) = (None::<WaiverStatus<'s>>, Vec::new());
        for set in [&settings.config.waivers, settings.for_this_run] {
            for position in set.naming(self.violation.rule, &self.subject.resource().address, &self.covering()) {
                let status = self.status_under(&set.all[position], set, settings.today);
                if matches!(status, WaiverStatus::Waived { .. } | WaiverStatus::Exceeded(_)) {
                    in_use.push((set.file.clone(), position));
                }
                most_telling = most_telling.into_iter().chain([status]).min_by_key(WaiverStatus::rank);
            }
        }
        (most_telling.unwrap_or(WaiverStatus::Unwaived), in_use)
    }

    /// The fingerprints of every kind that stand for it.
    fn covering(&self) -> Vec<&str> {
        let earlier = self.fingerprints.without_cluster.iter().chain(self.first.as_ref().map(|first| &first.digits));
        [&self.fingerprints.current].into_iter().chain(earlier).map(String::as_str).collect()
    }

    fn status_under<'s>(&self, waiver: &'s Waiver, set: &'s Waivers, today: Date) -> WaiverStatus<'s> {
        let is_over_hidden_id =
            |change: &str| self.first.as_ref().is_some_and(|first| first.digits == change && first.is_over_hidden_id);
        match (waiver.change.as_deref(), waiver.expired(today)) {
            (Some(change), _) if !self.covering().contains(&change) => {
                match change == self.fingerprints.without_lost_volumes {
                    true => WaiverStatus::MadeWithoutLostVolumes(change),
                    false => WaiverStatus::ForAnotherChange(change),
                }
            }
            (Some(change), _) if is_over_hidden_id(change) => WaiverStatus::OverHiddenId(change),
            (_, Some(last_day)) => WaiverStatus::Expired(last_day),
            (_, None) => match waiver.bounds.excess(&Harm::of(self.subject, self.violation)) {
                Some(excess) => WaiverStatus::Exceeded(excess),
                None => WaiverStatus::Waived { waiver, file: set.file.as_deref(), severity: self.severity },
            },
        }
    }
}
