//! The whole plan's impact, played on the cluster's facts.

mod contents;
mod fallout;
pub mod rehearsal;
pub mod storage;
mod stranding;
mod toll;

pub use contents::{Contents, Occupancy, WorkloadName};
use fallout::Holdings;
pub use fallout::{Caveat, Fallout, Hit};
use jiff::Timestamp;
use storage::Placement;
pub use stranding::Stranded;
use stranding::Zones;
use toll::Toll;

use crate::impact::Impact;
use crate::inventory::live_nodes::{Census, Standing};
use crate::inventory::{Disposal, Pool};
use crate::kubernetes::Index;

/// The facts, with what follows from them whatever the plan.
pub struct Terrain<'f> {
    pub index: &'f Index<'f>,
    placement: Placement<'f>,
}

impl<'f> Terrain<'f> {
    pub fn new(index: &'f Index<'f>, now: Timestamp) -> Terrain<'f> {
        Terrain { index, placement: storage::place(index, now) }
    }
}

/// One pool, what apply does to it, and what the user says of it.
#[derive(Clone, Copy)]
pub struct Stake<'a> {
    pub pool: &'a Pool<'a>,
    pub census: &'a Census<'a>,
    pub impact: &'a Impact<'a>,
    /// `stateful` in the configuration file.
    pub declared_stateful: Option<bool>,
}

/// All that is known of one pool.
pub struct Outcome<'a> {
    /// Among the plan's pools.
    pub position: usize,
    pub pool: &'a Pool<'a>,
    pub census: &'a Census<'a>,
    pub impact: &'a Impact<'a>,
    pub declared_stateful: Option<bool>,
    /// What is on the nodes that the impact reaches. None without evidence, or without a loss.
    pub contents: Option<Contents<'a>>,
    pub stranded: Vec<Stranded<'a>>,
}

/// How it is known that a pool's nodes hold data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    Found,
    Declared,
    Signs,
}

/// Why nothing is lost with the nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vacancy {
    Empty,
    Drained,
}

pub fn fallout<'a>(
    disposals: &'a [Disposal<'a>],
    cluster: Option<(&'a Terrain<'a>, Standing<'a>)>,
) -> Vec<Fallout<'a>> {
    let holdings =
        cluster.filter(|_| !disposals.is_empty()).map(|(terrain, standing)| (Holdings::new(terrain), standing));
    let see = |disposal| holdings.as_ref().map(|(holdings, standing)| holdings.see(disposal, standing));
    disposals.iter().map(|disposal| Fallout { disposal, seen: see(disposal) }).collect()
}

/// `network_drivers` are those that the user says keep their data off the nodes.
pub fn play<'a>(
    stakes: &[Stake<'a>],
    terrain: Option<&'a Terrain<'a>>,
    network_drivers: &[String],
) -> Vec<Outcome<'a>> {
    let played = terrain.map(|terrain| {
        let toll = Toll::new(stakes);
        (terrain, terrain.placement.under(&toll), Zones::new(stakes, terrain.index))
    });
    let outcome = |(position, stake): (usize, &Stake<'a>)| {
        let Stake { pool, census, impact, declared_stateful } = *stake;
        let found = played.as_ref().filter(|_| !impact.losses.is_empty()).map(|(terrain, storage, zones)| {
            let contents = Contents::of(&toll::reach(stake), storage, terrain.index, network_drivers);
            (zones.stranded(stake, &contents), contents)
        });
        let (stranded, contents) = found.unzip();
        Outcome { position, pool, census, impact, declared_stateful, contents, stranded: stranded.unwrap_or_default() }
    };
    stakes.iter().enumerate().map(outcome).collect()
}

impl Outcome<'_> {
    /// What is on the nodes, where the evidence is good enough to lower a severity.
    pub fn proven(&self) -> Option<Occupancy> {
        self.census.sighting.as_ref().filter(|sighting| sighting.is_trusted())?;
        Some(self.contents.as_ref()?.occupancy())
    }

    pub fn vacancy(&self) -> Option<Vacancy> {
        match self.proven() {
            _ if self.census.live.is_empty() => Some(Vacancy::Empty),
            Some(Occupancy::Drained) => Some(Vacancy::Drained),
            _ => None,
        }
    }

    pub fn data(&self) -> Option<Data> {
        if self.contents.as_ref().is_some_and(|contents| contents.occupancy() == Occupancy::Data) {
            return Some(Data::Found);
        }
        match (self.proven(), self.declared_stateful) {
            _ if self.vacancy().is_some() => None,
            (_, Some(true)) => Some(Data::Declared),
            (Some(Occupancy::Stateless | Occupancy::Uncordoned), _) | (_, Some(false)) => None,
            (Some(Occupancy::NetworkVolumes), _)
                if self.contents.iter().all(|contents| !contents.has_unseen_volume) =>
            {
                None
            }
            _ => (!self.pool.signs.is_empty()).then_some(Data::Signs),
        }
    }
}
