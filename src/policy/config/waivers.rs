//! The waivers of one file, or of the command line, arranged for look-up.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use toml::Spanned;

use super::file::WaiverEntry;
use super::pattern::Patterns;
use crate::rules::{Harm, Rule};
use crate::util::grouping::grouped;
use crate::util::span::{Lines, Span};

pub struct Waiver {
    /// The rule and the address pattern. None on the command line, where the fingerprint implies them.
    pub scope: Option<(Rule, String)>,
    pub reason: String,
    pub expires: Option<Date>,
    pub change: Option<String>,
    pub bounds: Bounds,
    pub span: Option<Span>,
}

/// How much harm a waiver accepts. A bound that is not set accepts any.
#[derive(Default)]
pub struct Bounds {
    pub max_nodes: Option<u64>,
    pub volumes: Option<BTreeSet<String>>,
}

/// The part of a harm that is beyond a waiver's bounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Excess {
    /// The bound, if more nodes than that may go.
    pub max_nodes: Option<u64>,
    pub volumes: Vec<String>,
}

impl Bounds {
    /// A number of nodes that is not known may be any, and so is beyond every bound.
    pub fn excess(&self, harm: &Harm) -> Option<Excess> {
        let max_nodes = self.max_nodes.filter(|most| harm.nodes.is_none_or(|nodes| nodes > *most));
        let volumes: Vec<String> =
            self.volumes.iter().flat_map(|named| harm.volumes.difference(named)).cloned().collect();
        (max_nodes.is_some() || !volumes.is_empty()).then_some(Excess { max_nodes, volumes })
    }
}

#[derive(Default)]
pub struct Waivers {
    /// None for the command line.
    pub file: Option<PathBuf>,
    pub all: Vec<Waiver>,
    addresses: Patterns,
    by_fingerprint: HashMap<String, Vec<usize>>,
}

impl Waivers {
    pub(super) fn new(
        entries: Vec<Spanned<WaiverEntry>>,
        path: &Path,
        lines: &Lines,
    ) -> Result<Waivers, globset::Error> {
        let addresses = Patterns::new(entries.iter().map(|entry| entry.get_ref().address.0.as_str()))?;
        let waiver = |entry: Spanned<WaiverEntry>| {
            let span = Some(lines.span(entry.span(), "this waiver"));
            let WaiverEntry { rule, address, reason, expires, change, max_nodes, volumes } = entry.into_inner();
            let volumes = volumes.map(|claims| claims.into_iter().map(|claim| claim.0).collect());
            Waiver {
                scope: Some((rule, address.0)),
                reason: reason.0,
                expires,
                change: change.map(|change| change.0),
                bounds: Bounds { max_nodes, volumes },
                span,
            }
        };
        Ok(Waivers { file: Some(path.to_owned()), addresses, ..Waivers::of(entries.into_iter().map(waiver).collect()) })
    }

    /// From `--waive FINGERPRINT=REASON`.
    pub fn for_this_run(given: &[(String, String)]) -> Waivers {
        let waiver = |(change, reason): &(String, String)| Waiver {
            scope: None,
            reason: reason.clone(),
            expires: None,
            change: Some(change.clone()),
            bounds: Bounds::default(),
            span: None,
        };
        Waivers::of(given.iter().map(waiver).collect())
    }

    fn of(all: Vec<Waiver>) -> Waivers {
        let pinned = all.iter().enumerate().filter_map(|(position, waiver)| Some((waiver.change.clone()?, position)));
        Waivers { by_fingerprint: grouped(pinned), all, ..Waivers::default() }
    }

    pub fn has_fingerprints(&self) -> bool {
        !self.by_fingerprint.is_empty()
    }

    /// The positions of those that name the rule and address. On the command line, of those with one of `fingerprints`.
    pub fn naming(&self, rule: Rule, address: &str, fingerprints: &[&str]) -> Vec<usize> {
        if self.file.is_none() {
            return fingerprints
                .iter()
                .filter_map(|print| self.by_fingerprint.get(*print))
                .flatten()
                .copied()
                .collect();
        }
        let is_for_rule = |position: &usize| self.all[*position].scope.as_ref().is_some_and(|(own, _)| *own == rule);
        self.addresses.matching(address).into_iter().filter(is_for_rule).collect()
    }
}

impl Waiver {
    pub fn expired(&self, today: Date) -> Option<Date> {
        self.expires.filter(|last_day| *last_day < today)
    }
}
