//! Takes one plan's pools through the stages, from the census to the findings.

use std::cmp::Reverse;

use crate::explain;
use crate::explain::Scene;
use crate::finding::{Finding, RehearsalReport};
use crate::impact;
use crate::inventory::live_nodes::{self, Evidence};
use crate::inventory::{Inventory, Pool, Unreadable};
use crate::policy::{self, Ledger, Settings};
use crate::rules;
use crate::simulate::{self, Stake, Terrain, rehearsal};
use crate::terraform::hcl::Locator;
use crate::terraform::references::Causes;

/// All that a verdict rests on, beside the plan.
pub struct Context<'a> {
    pub cluster: Option<(Evidence<'a>, &'a Terrain<'a>)>,
    pub settings: Settings<'a>,
    pub as_first_shown: Option<&'a Inventory<'a>>,
    pub live_count: &'a dyn Fn(&Pool<'_>) -> Option<u64>,
    /// None where the plan's files are not at hand.
    pub locator: Option<Locator<'a>>,
    pub causes: &'a Causes,
    /// What a command calls the plan.
    pub plan: &'a str,
}

pub struct Judgement {
    /// The most severe first.
    pub findings: Vec<Finding>,
    pub rehearsal: RehearsalReport,
}

pub fn judge(inventory: &Inventory<'_>, context: &Context<'_>, ledger: &mut Ledger) -> Result<Judgement, Unreadable> {
    let (evidence, terrain) = context.cluster.unzip();
    let censuses = live_nodes::take(inventory, evidence, context.live_count);
    let impacts = impact::of(&inventory.pools, &censuses)?;
    let stakes = inventory.pools.iter().zip(&censuses).zip(&impacts).map(|((pool, census), impact)| Stake {
        pool,
        census,
        impact,
        declared_stateful: context.settings.config.is_stateful(&pool.names()),
    });
    let stakes: Vec<Stake<'_>> = stakes.collect();
    let played = terrain.filter(|_| !stakes.is_empty()).map(|terrain| rehearsal::rehearse(&stakes, terrain.index));
    let played = played.as_ref().map(|played| played.as_ref().map_err(|cause| *cause));
    let outcomes = simulate::play(&stakes, terrain, &context.settings.config.network_drivers);
    let standing = evidence.map(|evidence| live_nodes::standing(inventory, &censuses, evidence));
    let fallout = simulate::fallout(&inventory.disposals, terrain.zip(standing));
    let access = impact::lost_access(&inventory.pools, &impacts, &inventory.grants);
    let charges = rules::judge(&outcomes, &inventory.clusters, &access, &fallout, played.and_then(Result::ok));
    let rulings =
        charges.iter().flat_map(|charge| policy::decide(charge, context.settings, context.as_first_shown, ledger));
    let scene = Scene::new(&outcomes, &inventory.clusters, context.causes, context.locator, context.plan);
    let mut findings = explain::findings(&rulings.collect::<Vec<_>>(), &scene);
    findings.sort_by(|a, b| (Reverse(a.severity), &a.address).cmp(&(Reverse(b.severity), &b.address)));
    Ok(Judgement {
        findings,
        rehearsal: played.map(|played| explain::rehearsal(played, &outcomes)).unwrap_or_default(),
    })
}
