//! Takes one plan's pools through the stages, from their live nodes to the findings.

use std::cmp::Reverse;

use crate::findings;
use crate::findings::{Finding, RehearsalReport};
use crate::impact;
use crate::inventory::live_nodes::{self, Evidence, ObjectDoubts};
use crate::inventory::{Inventory, Pool, Unreadable};
use crate::policy::{self, FirstReading, Settings, SettingsUsage};
use crate::profiles::Versions;
use crate::rules::{self, Analysis, CommandWords, PlanContext};
use crate::simulate::{self, ClusterModel};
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
    pub commands: CommandWords<'a>,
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
    let impact = impact::of(inventory, &all_live_nodes)?;
    let config = context.settings.config;
    let outcome = model.map(|model| model.play(&impact.disruption, &config.network_drivers));
    let doubts = evidence.map(|evidence| ObjectDoubts::of(inventory, &all_live_nodes, evidence));
    let is_stateful = |pool: &Pool<'_>| config.is_stateful(&pool.names());
    let index = model.map(|model| model.index);
    let availability = simulate::availability(&impact.disruption, index);
    let analysis =
        Analysis::new(inventory, &all_live_nodes, &impact, &availability, outcome.as_ref().zip(doubts), is_stateful);
    let violations = rules::judge(&analysis);

    let first =
        context.first_reading.and_then(|(reading, versions)| reading.fingerprints(versions, &analysis.pools, index));
    let decisions = violations.iter().flat_map(|found| policy::decide(found, context.settings, first.as_ref(), usage));
    let plan_context = PlanContext::new(&analysis, context.causes, context.locator, context.commands);
    let mut findings = findings::of_plan(&decisions.collect::<Vec<_>>(), &plan_context);
    findings.sort_by(|a, b| (Reverse(a.severity), &a.address).cmp(&(Reverse(b.severity), &b.address)));
    Ok(Judgement {
        findings,
        rehearsal: analysis
            .rehearsal
            .zip(index)
            .map(|(played, index)| {
                findings::of_rehearsal(played.as_ref().map_err(|cause| *cause), &analysis, index.facts)
            })
            .unwrap_or_default(),
    })
}
