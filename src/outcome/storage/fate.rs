//! What the plan's toll leaves of each volume.

use std::collections::{BTreeSet, HashMap};

use super::{Located, Placement, SiteId, Unlocated};
use crate::cluster::NodeId;
use crate::outcome::toll::{NodeToll, Risk, Toll};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Lost,
    MayBeLost,
    LosesRedundancy,
    KeepsCopies,
    NoHealthyCopy,
    Unclaimed,
}

#[derive(Clone, Debug)]
pub struct VolumeOutcome<'f> {
    pub name: &'f str,
    pub size: Option<&'f str>,
    pub system: &'f str,
    pub namespace: Option<&'f str>,
    pub copies_now: u64,
    /// At worst, where the service chooses the nodes.
    pub copies_after: u64,
    pub fate: Fate,
    /// Whether every copy is on a pool that goes as a whole. Fingerprints of the first kind call that lost.
    pub goes_with_pools: bool,
}

/// The placement, with what threatens each site.
pub struct Storage<'p, 'f> {
    placement: &'p Placement<'f>,
    threats: HashMap<SiteId, NodeToll>,
}

impl<'f> Placement<'f> {
    pub(in crate::outcome) fn under(&self, toll: &Toll) -> Storage<'_, 'f> {
        let threat = |site: SiteId| {
            let tolls: Vec<Option<&NodeToll>> = self.sites[site].nodes.iter().map(|node| toll.0.get(node)).collect();
            let is_uniform =
                tolls.windows(2).all(|pair| pair[0].map(|toll| toll.risk) == pair[1].map(|toll| toll.risk));
            let risk = tolls[0].filter(|_| is_uniform).map_or(Risk::Possible, |toll| toll.risk);
            (
                site,
                NodeToll {
                    risk,
                    goes_with_pool: tolls.iter().all(|toll| toll.is_some_and(|toll| toll.goes_with_pool)),
                },
            )
        };
        Storage { placement: self, threats: self.sites_on(toll.0.keys()).into_iter().map(threat).collect() }
    }

    fn sites_on<'n>(&self, nodes: impl IntoIterator<Item = &'n NodeId>) -> BTreeSet<SiteId> {
        nodes.into_iter().filter_map(|node| self.sites_of_node.get(node)).flatten().copied().collect()
    }
}

impl<'f> Storage<'_, 'f> {
    pub fn unlocated(&self) -> Vec<Unlocated<'f>> {
        self.placement.unlocated.iter().copied().collect()
    }

    /// The worst off first.
    pub fn volumes_on(&self, nodes: &[NodeId]) -> Vec<VolumeOutcome<'f>> {
        let sites = self.placement.sites_on(nodes).into_iter();
        let here: BTreeSet<&usize> = sites.flat_map(|site| &self.placement.sites[site].volumes).collect();
        let mut volumes: Vec<_> =
            here.into_iter().map(|volume| self.outcome(&self.placement.volumes[*volume])).collect();
        volumes.sort_by_key(|volume| (volume.copies_after, volume.name));
        volumes
    }

    fn outcome(&self, volume: &Located<'f>) -> VolumeOutcome<'f> {
        let threats: Vec<&NodeToll> = volume.copies.iter().filter_map(|site| self.threats.get(site)).collect();
        let risks: Vec<Risk> = threats.iter().map(|toll| toll.risk).collect();
        let unseen = volume.copies.iter().filter(|site| self.placement.sites[**site].nodes.is_empty()).count();
        let copies = Copies::under(volume.copies.len() as u64, unseen as u64, &risks);
        let is_all_threatened = volume.is_in_use && copies.now > 0 && threats.len() == volume.copies.len();
        VolumeOutcome {
            name: volume.name,
            size: volume.size,
            system: volume.system,
            namespace: volume.namespace,
            copies_now: copies.now,
            copies_after: copies.at_worst,
            fate: if volume.is_in_use { copies.fate() } else { Fate::Unclaimed },
            goes_with_pools: is_all_threatened && threats.iter().all(|toll| toll.goes_with_pool),
        }
    }
}

struct Copies {
    now: u64,
    /// On nodes that the evidence does not list, which may be gone.
    unseen: u64,
    at_best: u64,
    at_worst: u64,
}

impl Copies {
    /// `risks` has an entry for each copy that is threatened.
    fn under(now: u64, unseen: u64, risks: &[Risk]) -> Copies {
        let may_go = |(position, risk): &(usize, &Risk)| match risk {
            Risk::Drawn { most, .. } => {
                (risks[..*position].iter().filter(|other| other == risk).count() as u64) < *most
            }
            Risk::Certain | Risk::Possible => true,
        };
        let certain = risks.iter().filter(|risk| **risk == Risk::Certain).count() as u64;
        Copies {
            now,
            unseen,
            at_best: now - certain,
            at_worst: now - risks.iter().enumerate().filter(may_go).count() as u64,
        }
    }

    fn fate(&self) -> Fate {
        match self.at_worst {
            _ if self.now == 0 => Fate::NoHealthyCopy,
            _ if self.at_best == 0 => Fate::Lost,
            left if left == self.unseen => Fate::MayBeLost,
            left if left == self.now => Fate::KeepsCopies,
            _ => Fate::LosesRedundancy,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_case_adds_up_over_all_pools() {
        let one_of = |pool| Risk::Drawn { pool, most: 1 };
        for (copies, risks, expected) in [
            (2, vec![one_of(0), one_of(1)], Fate::MayBeLost),
            (2, vec![one_of(0), one_of(0)], Fate::LosesRedundancy),
            (2, vec![Risk::Certain, one_of(0)], Fate::MayBeLost),
            (2, vec![Risk::Certain, Risk::Certain], Fate::Lost),
            (1, vec![Risk::Possible], Fate::MayBeLost),
            (2, vec![], Fate::KeepsCopies),
        ] {
            assert_eq!(Copies::under(copies, 0, &risks).fate(), expected, "{risks:?}");
        }
    }
}
