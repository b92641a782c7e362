//! The worst that each scenario does, by pool and by zone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Played;
use super::damage::{Damage, Effect};
use super::judge::{Judged, Relevance};
use super::pools::Pools;
use super::scenario::ScenarioKind;
use crate::rules::Severity;
use crate::util::text::counted;

const COLUMNS: [&str; 3] = ["one node lost", "rolled", "all nodes lost"];

pub struct Grid {
    /// Only those in which something was played.
    pub columns: Vec<&'static str>,
    /// The pools and then the zones, each with the worst off first.
    pub rows: Vec<Row>,
}

pub struct Row {
    /// "pool" or "zone".
    pub kind: &'static str,
    /// None for the nodes that are in no known pool.
    pub name: Option<String>,
    pub nodes: usize,
    /// None where nothing was played.
    pub cells: Vec<Option<Cell>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    /// Whether it makes the exit code 1.
    pub fails: bool,
    /// The gravest that happens, and to how many things. None if nothing does.
    worst: Option<(Severity, Effect, u64)>,
    pub words: String,
}

impl Row {
    /// `escaped` makes a name fit for its medium.
    pub fn title(&self, escaped: impl Fn(&str) -> String) -> String {
        self.name.as_ref().map_or("in no pool".to_owned(), |name| format!("{} {}", self.kind, escaped(name)))
    }
}

impl Cell {
    pub fn is_harmless(&self) -> bool {
        self.worst.is_none()
    }
}

impl Grid {
    pub(super) fn of(all: &[Played<'_>], pools: &Pools<'_>) -> Grid {
        let mut rows: BTreeMap<(&str, Option<&str>), Row> = BTreeMap::new();
        let mut columns = BTreeSet::new();
        for played in all {
            let scenario = &played.scenario;
            let (kind, name, column) = match scenario.kind {
                ScenarioKind::Now => continue,
                ScenarioKind::Node => ("pool", pools.names[scenario.nodes[0]], 0),
                ScenarioKind::Roll => ("pool", Some(scenario.target), 1),
                ScenarioKind::Pool => ("pool", Some(scenario.target), 2),
                ScenarioKind::Zone => ("zone", Some(scenario.target), 2),
            };
            let row = rows.entry((kind, name)).or_insert_with(|| Row {
                kind,
                name: name.map(str::to_owned),
                nodes: match scenario.kind {
                    ScenarioKind::Node => name.map_or(pools.unpooled, |name| pools.by_name[name].len()),
                    _ => scenario.nodes.len(),
                },
                cells: vec![None; COLUMNS.len()],
            });
            row.cells[column] = row.cells[column].take().max(Some(cell(played)));
            columns.insert(column);
        }
        let mut rows: Vec<Row> = rows.into_values().collect();
        for row in &mut rows {
            row.cells = columns.iter().map(|column| row.cells[*column].take()).collect();
        }
        let gravity = |cell: &Cell| (cell.fails, cell.worst.map(|(severity, effect, _)| (severity, effect)));
        rows.sort_by_key(|row| (row.kind, Reverse(row.cells.iter().flatten().map(gravity).max())));
        Grid { columns: columns.into_iter().map(|column| COLUMNS[column]).collect(), rows }
    }
}

fn cell(played: &Played<'_>) -> Cell {
    let gravity = |one: &Judged<'_>| (one.severity, one.damage.effect());
    let told = || played.told().filter(|one| one.severity > Severity::Note);
    let Some((severity, effect)) = told().map(gravity).max() else {
        let words = match () {
            _ if played.damages.iter().any(|one| one.relevance == Relevance::Ignored) => "ignored",
            _ if played.is_in_doubt => "no harm known",
            _ if played.damages.iter().any(|one| one.severity == Severity::Error) => "nothing to mend",
            _ => "ok",
        };
        return Cell { fails: played.fails(), worst: None, words: words.to_owned() };
    };
    let alike: Vec<&Judged<'_>> = told().filter(|one| gravity(one) == (severity, effect)).collect();
    let count = count(&alike);
    Cell { fails: played.fails(), worst: Some((severity, effect, count)), words: words(severity, effect, count) }
}

/// Of pods where they are stranded, and otherwise of volumes.
fn count(alike: &[&Judged<'_>]) -> u64 {
    let volumes = alike.iter().filter(|one| one.damage.noun() == "volume").map(|one| &one.name);
    let pods = alike.iter().map(|one| match &one.damage {
        Damage::Stranded(stranded) => stranded.pods_in_worst_trial,
        Damage::CutOff { .. } => 1,
        _ => 0,
    });
    volumes.collect::<BTreeSet<_>>().len() as u64 + pods.sum::<u64>()
}

fn words(severity: Severity, effect: Effect, count: u64) -> String {
    let volumes = if count == 0 { "data".to_owned() } else { counted(count, "volume") };
    let (pods, is_sure) = (counted(count.max(1), "pod"), severity == Severity::Error);
    match effect {
        Effect::Lost => format!("loses {volumes}"),
        Effect::QuorumLost => "loses quorum".to_owned(),
        Effect::MayBeLost | Effect::SuspectLost | Effect::MonitoringLost => format!("may lose {volumes}"),
        Effect::OutOfService if count == 0 => "stops a service".to_owned(),
        Effect::OutOfService => format!("stops {volumes}"),
        Effect::MayBeOutOfService if count == 0 => "may stop a service".to_owned(),
        Effect::MayBeOutOfService => format!("may stop {volumes}"),
        Effect::Stranded if is_sure => format!("strands {pods}"),
        Effect::Stranded => format!("may strand {pods}"),
        Effect::AllReplicasDown | Effect::PodGone | Effect::NodeDown => "has an outage".to_owned(),
        Effect::DrainBlocked if is_sure => "is blocked".to_owned(),
        Effect::DrainBlocked => "may be blocked".to_owned(),
        Effect::NoRoom => "lacks disk room".to_owned(),
    }
}
