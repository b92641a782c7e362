//! One run: loads every plan, judges each, and gathers the report.

use std::collections::HashSet;
use std::path::PathBuf;

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::args::CheckArgs;
use super::discover::{self, Input};
use super::live_counts::LiveCounts;
use super::load::{self, Loaded};
use super::stages::{self, Context, Judgement};
use super::workspace::{ParsedRoot, Workspace};
use super::{console, evidence};
use crate::findings;
use crate::inventory::live_nodes::{ClusterIdFlag, Evidence};
use crate::inventory::{Inventory, NodeClues, Unreadable};
use crate::kubernetes::{Facts, Index};
use crate::policy::config::{Config, Waivers};
use crate::policy::{Settings, SettingsUsage};
use crate::report::{Failure, PlanReport, Report};
use crate::rules::CommandWords;
use crate::simulate::ClusterModel;
use crate::terraform::hcl::{Evaluation, Locator};
use crate::terraform::plan::Action;

const MAX_EVIDENCE_AGE: SignedDuration = SignedDuration::from_mins(15);

struct Run<'a> {
    args: &'a CheckArgs,
    live_counts: LiveCounts,
    waivers: &'a Waivers,
    now: Timestamp,
    usage: SettingsUsage,
    parsed: ParsedRoot,
    failures: Vec<Failure>,
}

/// The report, and the files that it was made from. What goes wrong is part of the report.
pub fn run(args: &CheckArgs) -> (Report, Vec<PathBuf>) {
    let mut failures = Vec::new();
    let inputs = discover::inputs(&args.plans, &mut failures);
    let mut workspace = Workspace::new(args);
    let loaded = inputs
        .iter()
        .filter_map(|input| load::plans(input, args, &mut workspace).map_err(|failure| failures.push(failure)).ok());
    let loaded: Vec<Loaded> = loaded.flatten().collect();
    failures.append(&mut workspace.failures);
    let facts = evidence::gather(&args.cluster, &workspace.node_annotations())
        .map_err(|failure| failures.push(failure))
        .ok()
        .flatten();

    let waivers = Waivers::for_this_run(&args.waive);
    let live_counts = LiveCounts::new(&args.live_count);
    let mut run = Run {
        args,
        live_counts,
        waivers: &waivers,
        now: Timestamp::now(),
        usage: SettingsUsage::default(),
        parsed: std::mem::take(&mut workspace.parsed),
        failures,
    };
    let judged = run.judge_all(&loaded, facts.as_ref());
    let is_whole_run = run.failures.is_empty();
    let plans = run.with_stale_settings(judged, is_whole_run);
    run.failures.extend(run.live_counts.failures(is_whole_run));

    let named_files = args.cluster.cluster.iter().chain(&args.config).cloned();
    let files = inputs
        .iter()
        .filter_map(Input::path)
        .map(PathBuf::from)
        .chain(named_files)
        .chain(workspace.settings_files())
        .collect();
    run.failures.extend(workspace.into_failures());
    let evidence = facts.as_ref().map(evidence::describe);
    let let_through = findings::let_through(run.usage);
    (
        Report {
            plans,
            failures: run.failures,
            evidence,
            let_through,
            places: console::places(),
            style: super::invocation::style(args),
        },
        files,
    )
}

impl<'a> Run<'a> {
    fn settings(&self, config: &'a Config) -> Settings<'a> {
        let fail_on = self.args.fail_on.or(config.fail_on).unwrap_or_default();
        Settings { config, for_this_run: self.waivers, fail_on, today: Offset::UTC.to_datetime(self.now).date() }
    }

    fn readable<T>(&mut self, plan: &Loaded, result: Result<T, Unreadable>) -> Option<T> {
        let failure = |pool| Failure::new(&plan.name, pool, Some("pass the output of terraform show -json unchanged"));
        result.map_err(|pool| self.failures.push(failure(pool))).ok()
    }

    fn judge_all(&mut self, loaded: &'a [Loaded], facts: Option<&Facts>) -> Vec<(PlanReport, &'a Config)> {
        let index = facts.map(Index::new);
        let inventory = |plan: &'a Loaded| {
            let clues = NodeClues { index: index.as_ref(), setting: &|address| plan.config.node_setting(address) };
            Some((plan, self.readable(plan, plan.resources.inventory(&plan.root.versions, clues))?))
        };
        let plans: Vec<(&Loaded, Inventory<'_>)> = loaded.iter().filter_map(inventory).collect();
        let cluster_id =
            ClusterIdFlag::new(self.args.cluster_id.as_deref(), plans.iter().map(|(_, inventory)| inventory));
        let max_age =
            self.args.max_evidence_age.map_or(MAX_EVIDENCE_AGE, |age| age.try_into().unwrap_or(SignedDuration::MAX));

        let model = index.as_ref().map(|index| ClusterModel::new(index, self.now));
        let cluster =
            model.as_ref().map(|model| (Evidence { index: model.index, cluster_id, max_age, now: self.now }, model));
        plans
            .iter()
            .filter_map(|(plan, inventory)| Some((self.judge(plan, inventory, cluster)?, &*plan.config)))
            .collect()
    }

    fn judge(
        &mut self,
        plan: &'a Loaded,
        inventory: &Inventory<'_>,
        cluster: Option<(Evidence<'_>, &ClusterModel<'_>)>,
    ) -> Option<PlanReport> {
        self.live_counts.note_plan(&inventory.pools);
        self.usage.note_plan(&plan.config, inventory, &plan.providers);
        plan.root.sources.iter().for_each(|sources| self.parsed.switch_to(sources));
        let pools = || inventory.pools.iter().map(|pool| pool.resource);
        let changed_first = pools()
            .filter(|pool| pool.action != Action::Keep)
            .chain(pools().filter(|pool| pool.action == Action::Keep));
        let evaluation = plan
            .root
            .sources
            .clone()
            .zip(plan.inputs.clone())
            .map(|(sources, inputs)| Evaluation::new(sources, inputs).held_against(changed_first));
        let context = Context {
            cluster,
            settings: self.settings(&plan.config),
            first_reading: plan.first_reading.as_ref().map(|reading| (reading, &*plan.root.versions)),
            live_count: &|pool| self.live_counts.of(pool),
            causes: &plan.causes,
            commands: CommandWords {
                plan: if plan.file.is_some() { &plan.name } else { "PLAN" },
                kube_context: self.args.cluster.kube_context.as_deref(),
            },
            locator: evaluation.as_ref().map(|evaluation| Locator { evaluation, secrets: &plan.resources.secrets }),
        };
        let judgement = stages::judge(inventory, &context, &mut self.usage);
        let Judgement { findings, rehearsal } = self.readable(plan, judgement)?;
        let judged: HashSet<&str> = findings.iter().map(|finding| finding.address.as_str()).collect();
        let unjudged =
            inventory.dependencies.destroyed.iter().filter(|resource| !judged.contains(resource.address.as_str()));
        Some(PlanReport {
            others_destroyed: unjudged.count(),
            path: plan.path.clone(),
            file: plan.file.clone(),
            settings_file: plan.settings_file.clone(),
            resource_changes: plan.resource_changes,
            pools_checked: inventory.declared_pools().count(),
            pools_without_profile: inventory.pools.iter().filter(|pool| pool.profile.is_guess).count(),
            machines_checked: inventory.pools.iter().filter(|pool| pool.profile.is_one_machine()).count(),
            other_machines_destroyed: inventory.other_machines.iter().filter(|one| one.action.destroys()).count(),
            is_partial: plan.is_partial,
            findings,
            rehearsal,
        })
    }

    /// Each file reports with the first plan that it served, and the flags with the first of all.
    fn with_stale_settings(&mut self, judged: Vec<(PlanReport, &'a Config)>, is_whole_run: bool) -> Vec<PlanReport> {
        let names: Vec<&str> = self.args.provider_version.iter().map(|(name, _)| name.as_str()).collect();
        let mut reported = HashSet::new();
        let mut plans = Vec::new();
        for (mut plan, config) in judged {
            let settings = self.settings(config);
            if reported.insert(&config.file) {
                plan.findings.extend(
                    self.usage.stale_in_file(settings, is_whole_run).into_iter().map(findings::of_stale_setting),
                );
            }
            if plans.is_empty() {
                plan.findings.extend(
                    self.usage.stale_flags(&names, settings, is_whole_run).into_iter().map(findings::of_stale_setting),
                );
            }
            plans.push(plan);
        }
        plans
    }
}
