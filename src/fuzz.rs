//! Entry points for `cargo fuzz`. They exist only in its builds.

use jiff::{SignedDuration, Timestamp};

use crate::cluster::{self, Facts, Index, Trust};
use crate::pool::{Pool, Resources};
use crate::provider::{Catalog, Versions};
use crate::report::human::Look;
use crate::report::{Format, Places, PlanReport, Report};
use crate::rules::{self, Level, Policy};
use crate::tfplan::{self, Address};

struct Defaults;

impl Policy for Defaults {
    fn level(&self, _: &str) -> Option<Level> {
        None
    }

    fn is_stateful(&self, _: &Pool<'_>) -> Option<bool> {
        None
    }

    fn live_count(&self, _: &Pool<'_>) -> Option<u64> {
        None
    }
}

pub fn address(text: &str) {
    Address::parse(text);
}

pub fn plan(bytes: &[u8]) {
    check(bytes, None);
}

/// Also holds that whatever is read makes a snapshot that can be read back.
pub fn dump(bytes: &[u8], plan: &[u8]) {
    if let Ok(facts) = cluster::read(bytes) {
        check(plan, Some(&facts));
        cluster::read(cluster::snapshot::write(facts, Timestamp::UNIX_EPOCH).as_bytes()).unwrap();
    }
}

/// Takes a plan through the rules and every format, none of which may print a control character.
fn check(bytes: &[u8], facts: Option<&Facts>) {
    thread_local!(static CATALOG: Catalog = Catalog::default());
    let judge = |plan: &tfplan::Plan<'_>| {
        let resources = CATALOG.with(|catalog| Resources::select(plan, catalog, tfplan::Secrecy::Current)).ok()?;
        let inventory = resources.inventory(&Versions::default()).ok()?;
        let trust = Trust { cluster_id: None, max_age: SignedDuration::MAX, now: Timestamp::UNIX_EPOCH };
        let evidence = facts.map(|facts| cluster::assess(&inventory, &Index::new(facts), &trust)).unwrap_or_default();
        let findings = rules::judge(&inventory, &evidence, &Defaults).into_iter().map(|(finding, _)| finding).collect();
        Some(PlanReport {
            path: String::new(),
            file: None,
            resource_changes: 0,
            pools_checked: 0,
            is_partial: false,
            findings,
        })
    };
    let Ok(plans) = tfplan::read(bytes, |plans| plans.iter().filter_map(judge).collect()) else { return };
    let report = Report {
        plans,
        failures: Vec::new(),
        evidence: None,
        places: Places { current: "/".into(), repository: "/".into() },
    };
    for format in <Format as clap::ValueEnum>::value_variants() {
        assert!(!format.render(&report, Look::PLAIN).chars().any(|c| c.is_control() && c != '\n'));
    }
}
