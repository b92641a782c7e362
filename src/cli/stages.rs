//! Takes one plan's pools through the stages, from the census to the findings.

use std::cmp::Reverse;

use crate::explain;
use crate::explain::PlanContext;
use crate::finding::{Finding, RehearsalReport};
use crate::impact;
use crate::inventory::live_nodes::{self, Evidence};
use crate::inventory::{Inventory, Pool, Unreadable};
use crate::policy::{self, FirstReading, Settings, SettingsUsage};
use crate::profiles::Versions;
use crate::rules;
use crate::simulate::{self, ClusterModel, Stake, rehearsal};
use crate::terraform::hcl::Locator;
use crate::terraform::references::Causes;

/// All that a verdict rests on, beside the plan.
pub struct Context<'a> {
    pub cluster: Option<(Evidence<'a>, &'a ClusterModel<'a>)>,
    pub settings: Settings<'a>,
    pub first_reading: Option<(&'a FirstReading, &'a Versions)>,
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

pub fn judge(
    inventory: &Inventory<'_>,
    context: &Context<'_>,
    usage: &mut SettingsUsage,
) -> Result<Judgement, Unreadable> {
    let (evidence, model) = context.cluster.unzip();
    let all_live_nodes = live_nodes::find(inventory, evidence, context.live_count);
    let impacts = impact::of(&inventory.pools, &all_live_nodes)?;
    let stakes = inventory.pools.iter().zip(&all_live_nodes).zip(&impacts).map(|((pool, live_nodes), impact)| Stake {
        pool,
        live_nodes,
        impact,
        declared_stateful: context.settings.config.is_stateful(&pool.names()),
    });
    let stakes: Vec<Stake<'_>> = stakes.collect();
    let played = model.filter(|_| !stakes.is_empty()).map(|model| rehearsal::rehearse(&stakes, model.index));
    let played = played.as_ref().map(|played| played.as_ref().map_err(|cause| *cause));
    let outcomes = simulate::play(&stakes, model, &context.settings.config.network_drivers);
    let evidence_doubts = evidence.map(|evidence| live_nodes::evidence_doubts(inventory, &all_live_nodes, evidence));
    let deleted_volumes = simulate::deleted_volumes(&inventory.storage_deletions, model.zip(evidence_doubts));
    let access = impact::lost_access(&inventory.pools, &impacts, &inventory.grants);
    let charges = rules::judge(&outcomes, &inventory.clusters, &access, &deleted_volumes, played.and_then(Result::ok));
    let index = model.map(|model| model.index);
    let first = context.first_reading.and_then(|(reading, versions)| reading.fingerprints(versions, &outcomes, index));
    let decisions = charges.iter().flat_map(|charge| policy::decide(charge, context.settings, first.as_ref(), usage));
    let plan_context = PlanContext::new(&outcomes, &inventory.clusters, context.causes, context.locator, context.plan);
    let mut findings = explain::findings(&decisions.collect::<Vec<_>>(), &plan_context);
    findings.sort_by(|a, b| (Reverse(a.severity), &a.address).cmp(&(Reverse(b.severity), &b.address)));
    Ok(Judgement {
        findings,
        rehearsal: played.map(|played| explain::rehearsal(played, &outcomes)).unwrap_or_default(),
    })
}
