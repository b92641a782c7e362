//! Takes each plan through the stages, from bytes to its part of the report.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::args::CheckArgs;
use super::discover::{self, Input};
use super::policy::LiveCounts;
use super::workspace::{Root, Workspace, folder_of};
use super::{console, evidence, saved_plan};
use crate::cluster::{self, Index, Trust};
use crate::config::{self, Config, Waivers};
use crate::finding::Finding;
use crate::input;
use crate::pool::{Resources, Unreadable};
use crate::report::{Failure, PlanReport, Report};
use crate::rules::{self, Level};
use crate::tfplan::{self, Plan, Refusal};

#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
}

struct Run<'a> {
    args: &'a CheckArgs,
    workspace: Workspace<'a>,
    index: Option<Index<'a>>,
    live_counts: LiveCounts,
    waivers: Waivers,
    now: Timestamp,
    today: Date,
    plans: Vec<(PlanReport, Rc<Config>)>,
}

/// The report, and the files that it was made from. What goes wrong is part of the report.
pub fn run(args: &CheckArgs) -> (Report, Vec<PathBuf>) {
    let mut failures = Vec::new();
    let inputs = discover::inputs(&args.plans, &mut failures);
    let is_single = inputs.len() + failures.len() == 1;
    let facts = evidence::gather(&args.cluster).unwrap_or_else(|failure| {
        failures.push(failure);
        None
    });
    let now = Timestamp::now();
    let mut run = Run {
        args,
        workspace: Workspace::new(args),
        index: facts.as_ref().map(Index::new),
        live_counts: LiveCounts::new(&args.live_count),
        waivers: Waivers::for_this_run(&args.waive),
        now,
        today: Offset::UTC.to_datetime(now).date(),
        plans: Vec::new(),
    };
    failures.extend(inputs.iter().filter_map(|input| run.check_input(input, is_single).err()));
    let all_plans_were_read = failures.is_empty() && run.workspace.failures.is_empty();
    failures.extend(run.live_counts.failures(all_plans_were_read));
    run.note_stale_waivers(all_plans_were_read);
    let plan_files = inputs.iter().filter_map(Input::path).map(PathBuf::from);
    let files = plan_files
        .chain(args.cluster.cluster.iter().chain(&args.config).cloned())
        .chain(run.workspace.settings_files())
        .collect();
    failures.extend(run.workspace.into_failures());
    let plans = run.plans.into_iter().map(|(plan, _)| plan).collect();
    (Report { plans, failures, evidence: facts.as_ref().map(evidence::describe), places: console::places() }, files)
}

impl Run<'_> {
    fn check_input(&mut self, input: &Input, is_single: bool) -> Result<(), Failure> {
        let name = input.path().map_or("standard input".to_owned(), |path| path.display().to_string());
        let bytes = match input.path() {
            Some(path) => input::read_file(path, input::PLAN),
            None => input::read_stream(std::io::stdin().lock(), input::PLAN),
        };
        let mut outcome = bytes
            .map_err(|error| Refusal::from(error).into())
            .and_then(|bytes| self.check_bytes(&bytes, input, is_single));
        if let (Err(Stop::Refused(refusal)), Some(path)) = (&outcome, input.path())
            && refusal.is_saved_plan()
            && path.is_file()
        {
            let root = self.workspace.root_folder(input, is_single).filter(|root| root.is_dir());
            let json = saved_plan::to_json(
                path,
                root.as_deref().unwrap_or(folder_of(path)),
                self.args.terraform_bin.as_deref(),
            )?;
            outcome = self.check_bytes(&json, input, is_single);
        }
        outcome.map_err(|stop| match stop {
            Stop::Refused(refusal) => Failure::new(&name, &refusal, Some(refusal.remedy())),
            Stop::Unreadable(pool) => {
                Failure::new(&name, pool, Some("pass the output of terraform show -json unchanged"))
            }
        })
    }

    fn check_bytes(&mut self, bytes: &[u8], input: &Input, is_single: bool) -> Result<(), Stop> {
        tfplan::read(bytes, |plans| {
            let folder = self.workspace.root_folder(input, is_single && plans.len() == 1);
            let (root, config) =
                (self.workspace.root(folder.as_deref()), self.workspace.config(folder.as_deref(), input));
            // The workspace has recorded why either is missing.
            let (Some(root), Some(config)) = (root, config) else { return Ok(()) };
            for (position, plan) in plans.iter().enumerate() {
                let path = input.path().unwrap_or(Path::new("-")).display();
                let (findings, pools_checked) = self.check_plan(plan, &root, &config)?;
                let report = PlanReport {
                    path: if plans.len() == 1 { path.to_string() } else { format!("{path}#{}", position + 1) },
                    file: input.path().and_then(|path| std::fs::canonicalize(path).ok()),
                    resource_changes: plan.resource_changes(),
                    pools_checked,
                    is_partial: plan.is_partial(),
                    findings,
                };
                self.plans.push((report, config.clone()));
            }
            Ok(())
        })?
    }

    /// The plan's findings, and how many pools it has.
    fn check_plan(&mut self, plan: &Plan<'_>, root: &Root, config: &Config) -> Result<(Vec<Finding>, usize), Stop> {
        let resources = Resources::select(plan, &config.catalog, tfplan::Secrecy::Current)?;
        let inventory = resources.inventory(&root.versions)?;
        let max_age = SignedDuration::try_from(self.args.max_evidence_age).unwrap_or(SignedDuration::MAX);
        let trust = Trust { cluster_id: self.args.cluster_id.as_deref(), max_age, now: self.now };
        let evidence = self.index.as_ref().map(|index| cluster::assess(&inventory, index, &trust)).unwrap_or_default();
        let policy = self.live_counts.policy(config, &inventory.pools);
        let fail_on = self.args.fail_on.or(config.fail_on).unwrap_or_default();
        let mut findings = Vec::new();
        let mut pending = VecDeque::from(rules::judge(&inventory, &evidence, &policy));
        while let Some((mut finding, resource)) = pending.pop_front() {
            for waivers in [&config.waivers, &self.waivers] {
                waivers.apply(&mut finding, self.today);
            }
            let runner_up =
                finding.runner_up.take().filter(|_| finding.waived.as_ref().is_some_and(|waived| !waived.is_pinned));
            pending.extend(runner_up.map(|other| (*other, resource)));
            finding.waiver = config::snippet(&finding);
            finding.is_blocking = fail_on.blocks(finding.severity);
            if let Some(sources) = &root.sources {
                finding.spans = sources.borrow_mut().locate(&finding.marks, resource, &resources.secrets);
            }
            findings.push(finding);
        }
        findings.sort_by(|a, b| (Reverse(a.severity), &a.address).cmp(&(Reverse(b.severity), &b.address)));
        Ok((findings, inventory.pools.len()))
    }

    /// Each set of waivers reports with the first plan that it served.
    fn note_stale_waivers(&mut self, all_plans_were_read: bool) {
        let mut reported = HashSet::new();
        for (position, (plan, config)) in self.plans.iter_mut().enumerate() {
            let own = reported.insert(Rc::as_ptr(config)).then_some(&config.waivers);
            if config.levels.get(rules::STALE_WAIVER) != Some(&Level::Off) {
                let sets = own.into_iter().chain((position == 0).then_some(&self.waivers));
                plan.findings.extend(sets.flat_map(|waivers| waivers.stale(self.today, all_plans_were_read)));
            }
        }
    }
}
