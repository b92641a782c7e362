//! How pieces of data are spread over failure domains, and how many of them a set of threats leaves.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::simulate::node_risk::{NodeRisk, Risk};

/// A position among the placement's locations.
pub(super) type LocationId = usize;

/// The location of a copy on a network disk, which no node takes with it.
pub(super) const OFF_NODE: LocationId = 0;

/// From the least grave to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VolumeFate {
    Unclaimed,
    /// Its claim goes, and its reclaim policy keeps the data.
    Retained,
    KeepsCopies,
    LosesRedundancy,
    MayBeOutOfService,
    OutOfService,
    NoHealthyCopy,
    MayBeLost,
    Lost,
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// Each domain holds at most one piece, on any of its locations.
    pub domains: Vec<Vec<LocationId>>,
    /// Fewer than the domains, where it is not known which of them hold one.
    pub pieces: u64,
    /// How many pieces keep the data, and how many keep it in service.
    pub keeps_with: u64,
    pub serves_with: u64,
    /// The locations of pieces that are no longer healthy, but may be all that is left.
    pub failed: Vec<LocationId>,
    /// Whether there may be domains that the evidence does not show.
    pub is_partial: bool,
    /// Whether a lost piece is made again while a drained roll waits.
    pub rebuilds: bool,
}

/// What a disruption does to the locations.
#[derive(Default)]
pub(super) struct Threats {
    pub disks: HashMap<LocationId, NodeRisk>,
    pub disconnected: BTreeSet<LocationId>,
    /// These served nothing before the disruption either.
    pub down: BTreeSet<LocationId>,
}

impl Layout {
    /// A whole copy on each of the locations.
    pub fn copies(locations: impl IntoIterator<Item = LocationId>) -> Layout {
        Layout::in_each(locations.into_iter().map(|location| vec![location]).collect())
    }

    pub fn in_each(domains: Vec<Vec<LocationId>>) -> Layout {
        Layout {
            pieces: domains.len() as u64,
            domains,
            keeps_with: 1,
            serves_with: 1,
            failed: Vec::new(),
            is_partial: false,
            rebuilds: false,
        }
    }

    pub fn quorum(voters: Vec<Vec<LocationId>>) -> Layout {
        Layout { serves_with: voters.len() as u64 / 2 + 1, ..Layout::in_each(voters) }
    }

    /// `is_unseen` tells the locations on nodes that do not answer, or that the evidence does not list.
    pub fn under(&self, threats: &Threats, is_unseen: impl Fn(LocationId) -> bool) -> Remains {
        let count =
            |test: &dyn Fn(&[LocationId]) -> bool| self.domains.iter().filter(|domain| test(domain)).count() as u64;
        let surely_goes = |location: &LocationId| {
            threats
                .disks
                .get(location)
                .is_some_and(|own| own.risk == Risk::Certain && !(self.rebuilds && own.is_in_turn))
        };
        let is_disconnected = |location: &LocationId| threats.disconnected.contains(location);
        let is_silent = |location: &LocationId| is_disconnected(location) || threats.down.contains(location);
        let surely_stops = |location: &LocationId| surely_goes(location) || is_silent(location);
        let keeps_disks = |domain: &[LocationId]| domain.iter().all(|location| !threats.disks.contains_key(location));
        let domains = self.domains.len() as u64;
        let now = self.pieces.min(domains);
        let at_best = now.min(domains - count(&|domain| domain.iter().all(surely_goes)));
        let at_worst = now.saturating_sub(self.most_touched(&threats.disks));
        let unseen = count(&|domain| keeps_disks(domain) && domain.iter().any(|location| is_unseen(*location)));
        let is_untouched = at_worst == now && !self.domains.iter().flatten().any(is_disconnected);
        let silent = count(&|domain| keeps_disks(domain) && domain.iter().any(is_silent));
        let serving_at_best = now.min(domains - count(&|domain| domain.iter().all(surely_stops)));
        let serving_at_worst = at_worst.saturating_sub(silent);
        let fate = match () {
            _ if now == 0 => VolumeFate::NoHealthyCopy,
            _ if at_best < self.keeps_with && !self.is_partial => VolumeFate::Lost,
            _ if at_worst.saturating_sub(unseen) < self.keeps_with => VolumeFate::MayBeLost,
            _ if is_untouched => VolumeFate::KeepsCopies,
            _ if serving_at_best < self.serves_with && !self.is_partial => VolumeFate::OutOfService,
            _ if serving_at_worst < self.serves_with => VolumeFate::MayBeOutOfService,
            _ => VolumeFate::LosesRedundancy,
        };
        let is_down = |location: &LocationId| threats.down.contains(location);
        let counts_on_down_node =
            at_worst > 0 && count(&|domain| keeps_disks(domain) && domain.iter().any(is_down)) > 0;
        Remains { fate, now, at_worst, counts_on_down_node, needed: self.keeps_with }
    }

    /// The most domains that can lose a location. Where the service chooses the nodes, it is taken to choose the worst.
    fn most_touched(&self, threats: &HashMap<LocationId, NodeRisk>) -> u64 {
        let mut touched = 0;
        let mut choices: BTreeMap<(usize, usize), BTreeMap<LocationId, u64>> = BTreeMap::new();
        for domain in &self.domains {
            let risks: Vec<(LocationId, Risk)> =
                domain.iter().filter_map(|location| Some((*location, threats.get(location)?.risk))).collect();
            match risks.first() {
                None => {}
                Some((location, first @ Risk::Chosen { step, most }))
                    if risks.iter().all(|(_, risk)| risk == first) =>
                {
                    *choices.entry((*step, *most)).or_default().entry(*location).or_default() += 1;
                }
                Some(_) => touched += 1,
            }
        }
        for ((_, most), domains_by_location) in choices {
            let mut counts: Vec<u64> = domains_by_location.into_values().collect();
            counts.sort_unstable();
            touched += counts.iter().rev().take(most).sum::<u64>();
        }
        touched
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Remains {
    pub fate: VolumeFate,
    pub now: u64,
    pub at_worst: u64,
    pub counts_on_down_node: bool,
    pub needed: u64,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first locations have these risks.
    fn fate(layout: &Layout, risks: &[Risk], is_in_turn: bool) -> VolumeFate {
        let of_location = |risk: &Risk| NodeRisk { risk: *risk, is_in_turn };
        let threats = Threats { disks: (1..).zip(risks.iter().map(of_location)).collect(), ..Threats::default() };
        layout.under(&threats, |_| false).fate
    }

    #[test]
    fn the_worst_case_adds_up_over_all_pools() {
        let one_of = |step| Risk::Chosen { step, most: 1 };
        for (locations, risks, expected) in [
            (vec![1, 2], vec![one_of(0), one_of(1)], VolumeFate::MayBeLost),
            (vec![1, 2], vec![one_of(0), one_of(0)], VolumeFate::LosesRedundancy),
            (vec![1, 1], vec![one_of(0)], VolumeFate::MayBeLost),
            (vec![1, 2], vec![Risk::Certain, one_of(0)], VolumeFate::MayBeLost),
            (vec![1, 2], vec![Risk::Certain, Risk::Certain], VolumeFate::Lost),
            (vec![1], vec![Risk::Possible], VolumeFate::MayBeLost),
            (vec![1, 2], vec![], VolumeFate::KeepsCopies),
        ] {
            assert_eq!(fate(&Layout::copies(locations), &risks, false), expected, "{risks:?}");
        }
    }

    #[test]
    fn a_pools_limit_does_not_bound_a_domain_that_another_pool_reaches() {
        let one_of = |step| Risk::Chosen { step, most: 1 };
        let zones = Layout::in_each(vec![vec![1, 2], vec![3]]);
        assert_eq!(fate(&zones, &[one_of(0), one_of(0), one_of(0)], false), VolumeFate::LosesRedundancy);
        assert_eq!(fate(&zones, &[one_of(0), one_of(1), one_of(0)], false), VolumeFate::MayBeLost);
    }

    #[test]
    fn a_loss_is_certain_only_if_no_placement_escapes_it() {
        let spread =
            |domains, keeps_with| Layout { pieces: 3, keeps_with, serves_with: 2, ..Layout::copies(1..=domains) };
        for (domains, keeps_with, gone, expected) in [
            (3, 1, 1, VolumeFate::LosesRedundancy),
            (3, 1, 2, VolumeFate::OutOfService),
            (3, 1, 3, VolumeFate::Lost),
            (3, 2, 2, VolumeFate::Lost),
            (6, 1, 2, VolumeFate::MayBeOutOfService),
            (6, 1, 3, VolumeFate::MayBeLost),
            (6, 2, 4, VolumeFate::MayBeLost),
            (6, 2, 5, VolumeFate::Lost),
        ] {
            assert_eq!(
                fate(&spread(domains, keeps_with), &vec![Risk::Certain; gone], false),
                expected,
                "{domains} {gone}"
            );
        }
    }

    #[test]
    fn only_what_rebuilds_may_outlast_a_drained_roll() {
        let both = [Risk::Certain; 2];
        let rebuilding = Layout { rebuilds: true, ..Layout::copies([1, 2]) };
        assert_eq!(fate(&rebuilding, &both, true), VolumeFate::MayBeLost);
        assert_eq!(fate(&rebuilding, &both, false), VolumeFate::Lost);
        assert_eq!(fate(&Layout::copies([1, 2]), &both, true), VolumeFate::Lost);
    }
}
