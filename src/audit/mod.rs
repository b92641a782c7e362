//! What a cluster would not survive, with no plan. Each scenario is a [`Disruption`], and is played as a plan's is.

mod concerns;
mod conclusion;
mod damage;
mod gaps;
mod grid;
mod judge;
mod pools;
mod remedy;
mod results;
mod scenario;
mod wording;

use std::collections::BTreeSet;

pub use concerns::Concern;
pub use conclusion::Conclusion;
use damage::Effect;
pub use grid::{Cell, Grid};
use judge::{Judge, Judged, Relevance};
use pools::Pools;
pub use results::ScenarioResult;
use scenario::Scenario;
pub use scenario::ScenarioKind;

use crate::disruption::Disruption;
use crate::policy::config::Config;
use crate::simulate::ClusterModel;
use crate::util::text;

const SURVIVED_BY_DEFAULT: [ScenarioKind; 3] = [ScenarioKind::Now, ScenarioKind::Node, ScenarioKind::Roll];

/// What the user asks for. An empty list leaves the default.
pub struct Request<'r> {
    pub scenarios: &'r [String],
    pub survive: &'r [ScenarioKind],
    pub config: &'r Config,
    pub now: jiff::Timestamp,
}

/// Plain data, with text that is not yet escaped.
pub struct Audit {
    pub scenarios: Vec<ScenarioResult>,
    pub grid: Grid,
    /// The gravest first.
    pub concerns: Vec<Concern>,
    pub conclusion: Conclusion,
}

pub enum Refusal {
    NoNodes,
    NoSuchScenario {
        typed: String,
        closest: Option<String>,
    },
    /// The cluster has no scenario of a kind that the user requires.
    Unplayable(ScenarioKind),
    /// None of the named scenarios is of a kind that has to be survived.
    NothingRequired,
}

/// One scenario, and what came of it.
struct Played<'f> {
    scenario: Scenario<'f>,
    damages: Vec<Judged<'f>>,
    is_required: bool,
    /// Whether `--scenario` names it.
    is_named: bool,
    /// Whether the evidence lacks something that bears on it.
    is_in_doubt: bool,
}

impl<'f> Played<'f> {
    fn fails(&self) -> bool {
        self.is_required && self.damages.iter().any(Judged::is_error)
    }

    /// What a report for people speaks of.
    fn told(&self) -> impl Iterator<Item = &Judged<'f>> {
        self.damages.iter().filter(|one| match one.relevance {
            Relevance::Told => true,
            Relevance::Expected => self.is_named || self.is_required && one.is_error(),
            // To accept a risk is not to accept that it has come true unseen.
            Relevance::Ignored => {
                self.scenario.kind == ScenarioKind::Now && one.damage.effect() >= Effect::OutOfService
            }
            Relevance::Implied => false,
        })
    }
}

/// `progress` is told how many scenarios have been played, and how many there are.
pub fn run<'f>(
    model: &'f ClusterModel<'f>,
    request: &Request<'_>,
    progress: impl Fn(usize, usize),
) -> Result<Audit, Refusal> {
    let (index, config) = (model.index, request.config);
    if index.facts.nodes.is_empty() {
        return Err(Refusal::NoNodes);
    }
    let pools = Pools::of(index, &config.catalog.pool_node_labels());
    let all = Scenario::all(index, &pools);
    if let Some(kind) = request.survive.iter().find(|kind| all.iter().all(|scenario| scenario.kind != **kind)) {
        return Err(Refusal::Unplayable(*kind));
    }
    let scenarios = select(all, request.scenarios)?;
    let required: BTreeSet<ScenarioKind> = match request.survive {
        [] if request.scenarios.is_empty() => SURVIVED_BY_DEFAULT.into(),
        [] => scenarios.iter().map(|scenario| scenario.kind).collect(),
        kinds => kinds.iter().copied().collect(),
    };
    if !scenarios.iter().any(|scenario| required.contains(&scenario.kind)) {
        return Err(Refusal::NothingRequired);
    }
    let mut gaps = gaps::of(model, &config.network_drivers);
    gaps.retain(|gap| scenarios.iter().any(|scenario| gap.bears_on(scenario.kind)));

    let damages = play(&scenarios, model, &pools, config, progress);
    let is_named = !request.scenarios.is_empty();
    let played = |(scenario, damages): (Scenario<'f>, Vec<Judged<'f>>)| Played {
        is_required: required.contains(&scenario.kind),
        is_named,
        is_in_doubt: gaps.iter().any(|gap| gap.bears_on(scenario.kind)),
        scenario,
        damages,
    };
    let played: Vec<Played<'f>> = scenarios.into_iter().zip(damages).map(played).collect();
    Ok(Audit {
        scenarios: played.iter().map(ScenarioResult::of).collect(),
        grid: Grid::of(&played, &pools),
        concerns: concerns::of(&played),
        conclusion: Conclusion::of(&played, &required, &gaps, index.facts, request),
    })
}

fn select<'f>(mut all: Vec<Scenario<'f>>, wanted: &[String]) -> Result<Vec<Scenario<'f>>, Refusal> {
    let names: BTreeSet<String> = all.iter().map(Scenario::name).collect();
    if let Some(typed) = wanted.iter().find(|name| !names.contains(*name)) {
        let closest = text::closest(typed, names.iter().map(String::as_str)).map(str::to_owned);
        return Err(Refusal::NoSuchScenario { typed: typed.clone(), closest });
    }
    all.retain(|scenario| wanted.is_empty() || wanted.contains(&scenario.name()));
    Ok(all)
}

/// The damage of each scenario.
fn play<'f>(
    scenarios: &[Scenario<'f>],
    model: &'f ClusterModel<'f>,
    pools: &Pools<'f>,
    config: &Config,
    progress: impl Fn(usize, usize),
) -> Vec<Vec<Judged<'f>>> {
    let judge = Judge::new(model.index, config);
    let disruptions: Vec<Disruption> = scenarios.iter().map(|scenario| scenario.disruption(model, pools)).collect();
    let mut damages = Vec::new();
    progress(0, scenarios.len());
    model.play_each(&Vec::from_iter(&disruptions), &config.network_drivers, |position, outcome| {
        let (scenario, disruption) = (&scenarios[position], &disruptions[position]);
        damages.push(match scenario.kind {
            ScenarioKind::Now => judge.present(scenario, model.present_damage(disruption), outcome),
            _ => judge.played(scenario, outcome, model.lost_quorum(disruption)),
        });
        progress(damages.len(), scenarios.len());
    });
    damages
}
