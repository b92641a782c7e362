//! Entry points for `cargo fuzz`. They exist only in its builds.

use jiff::{SignedDuration, Timestamp};

use crate::cli::stages::{self, Context};
use crate::inventory::live_nodes::{ClusterIdFlag, Evidence};
use crate::inventory::{NodeClues, Resources};
use crate::kubernetes::{self, Facts, Index};
use crate::policy::config::{Config, Waivers};
use crate::policy::{Settings, SettingsUsage};
use crate::profiles::Versions;
use crate::report::TerminalStyle;
use crate::report::audit::{AuditFormat, Length};
use crate::report::{Format, Places, PlanReport, Report};
use crate::rules::FailOn;
use crate::simulate::ClusterModel;
use crate::terraform::hcl::{Evaluation, Locator, Sources};
use crate::terraform::plan::{self, Address};
use crate::terraform::references::Causes;

thread_local!(static CONFIG: Config = Config::default());

pub fn address(text: &str) {
    Address::parse(text);
}

pub fn plan(bytes: &[u8]) {
    check(bytes, None, None);
}

/// `text` is the `main.tf` of `plan`, whose findings are traced and patched in it.
pub fn source(text: &[u8], plan: &[u8]) {
    let folder = std::env::temp_dir().join(format!("poolguard-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join("main.tf"), text)).unwrap();
    check(plan, None, Some(&folder));
    std::fs::remove_dir_all(folder).unwrap();
}

/// Also holds that whatever is read makes a snapshot that can be read back.
pub fn dump(bytes: &[u8], plan: &[u8]) {
    if let Ok(facts) = kubernetes::read(bytes) {
        check(plan, Some(&facts), None);
        audit(&facts);
        kubernetes::read(kubernetes::snapshot::write(facts, Timestamp::UNIX_EPOCH).as_bytes()).unwrap();
    }
}

/// Takes a plan through the rules and every format, none of which may print a control character.
fn check(bytes: &[u8], facts: Option<&Facts>, root: Option<&std::path::Path>) {
    let index = facts.map(Index::new);
    let model = index.as_ref().map(|index| ClusterModel::new(index, Timestamp::UNIX_EPOCH));
    let evidence = |index| Evidence {
        index,
        cluster_id: ClusterIdFlag::default(),
        max_age: SignedDuration::MAX,
        now: Timestamp::UNIX_EPOCH,
    };
    let judge = |plan: &plan::Plan<'_>| {
        let stages::Judgement { findings, rehearsal } = CONFIG.with(|config| {
            let resources = Resources::select(plan, &config.catalog).ok()?;
            let evaluation = root.map(|root| Evaluation::new(Sources::new(root, None).into(), plan.inputs().into()));
            let context = Context {
                cluster: model.as_ref().map(|model| (evidence(model.index), model)),
                settings: Settings {
                    config,
                    for_this_run: &Waivers::default(),
                    fail_on: FailOn::Error,
                    today: Default::default(),
                },
                first_reading: None,
                live_count: &|_| None,
                locator: evaluation.as_ref().map(|evaluation| Locator { evaluation, secrets: &resources.secrets }),
                causes: &Causes::of(plan, &resources.secrets, resources.iter(), &|_, _| None),
                commands: crate::rules::CommandWords { plan: "PLAN", kube_context: None },
            };
            stages::judge(
                &resources
                    .inventory(&Versions::default(), NodeClues { index: index.as_ref(), ..NodeClues::NONE })
                    .ok()?,
                &context,
                &mut SettingsUsage::default(),
            )
            .ok()
        })?;
        Some(PlanReport {
            path: String::new(),
            file: None,
            settings_file: Default::default(),
            resource_changes: 0,
            pools_checked: 0,
            pools_without_profile: 0,
            others_destroyed: 0,
            machines_checked: 0,
            other_machines_destroyed: 0,
            is_partial: false,
            findings,
            rehearsal,
        })
    };
    let Ok(plans) = plan::read(bytes, |plans| plans.iter().filter_map(judge).collect()) else { return };
    let report = Report {
        plans,
        failures: Vec::new(),
        evidence: None,
        let_through: Vec::new(),
        style: crate::report::ReportStyle { is_verbose: bytes.len().is_multiple_of(2), ..Default::default() },
        places: Places { current: "/".into(), repository: "/".into() },
    };
    for format in <Format as clap::ValueEnum>::value_variants() {
        assert_printable(&format.render(&report, TerminalStyle::PLAIN));
    }
}

fn audit(facts: &Facts) {
    let (index, now) = (Index::new(facts), Timestamp::UNIX_EPOCH);
    let model = ClusterModel::new(&index, now);
    let run = |config: &Config| {
        crate::audit::run(&model, &crate::audit::Request { scenarios: &[], survive: &[], config, now }, |_, _| {})
    };
    let Ok(audit) = CONFIG.with(run) else { return };
    for format in <AuditFormat as clap::ValueEnum>::value_variants() {
        assert_printable(&format.render(&audit, Length::Verbose, TerminalStyle::PLAIN));
    }
}

fn assert_printable(text: &str) {
    assert!(!text.chars().any(|c| c.is_control() && c != '\n'));
}
