//! The JSON report. Fields are only ever added.

use serde::Serialize;

use super::{Places, PlanReport, Report, Verdict};
use crate::findings::Rule;
use crate::findings::{ChangedAttribute, Finding, RehearsalLists, VolumeRow, Waived};
use crate::findings::{Level, Severity};
use crate::util::span::Span;
use crate::util::text;

#[derive(Serialize)]
struct JsonReport<'r> {
    schema_version: u32,
    verdict: Verdict,
    plans: Vec<JsonPlan<'r>>,
    cluster_evidence: Option<&'r str>,
    errors: Vec<Error<'r>>,
    findings: Vec<JsonFinding<'r>>,
    let_through: Vec<JsonLowered<'r>>,
}

#[derive(Serialize)]
struct JsonLowered<'r> {
    rule: Rule,
    level: Level,
    file: String,
    count: usize,
    covers: &'r [Rule],
}

#[derive(Serialize)]
struct JsonStep<'r> {
    text: &'r str,
    code: Vec<String>,
}

#[derive(Serialize)]
struct JsonPlan<'r> {
    path: &'r str,
    resource_changes: usize,
    pools_checked: usize,
    pools_without_profile: usize,
    machines_checked: usize,
    other_machines_destroyed: usize,
    others_destroyed: usize,
    partial: bool,
    rehearsal: Option<&'r RehearsalLists>,
    rehearsal_note: Option<&'r str>,
}

#[derive(Serialize)]
struct Error<'r> {
    subject: &'r str,
    message: &'r str,
    help: Option<&'r str>,
}

#[derive(Serialize)]
struct JsonFinding<'r> {
    rule: Rule,
    severity: Severity,
    blocking: bool,
    address: &'r str,
    pool: Option<&'r str>,
    plan: &'r str,
    fingerprint: &'r str,
    summary: &'r str,
    origin: Option<Location<'r>>,
    cause: &'r [String],
    changes: &'r [ChangedAttribute],
    effect: &'r str,
    evidence: &'r [String],
    fix: Vec<JsonStep<'r>>,
    patch: Option<String>,
    no_patch: Option<String>,
    nodes_removed_max: Option<u64>,
    data_lost: &'r [String],
    volumes: &'r [VolumeRow],
    left_on_nodes: &'r [String],
    network_claims: &'r [String],
    workloads: &'r [String],
    disruption_budgets: &'r [String],
    location: Option<Location<'r>>,
    related_locations: Vec<Location<'r>>,
    waived: Option<&'r Waived>,
    waiver: Option<String>,
    covers: &'r [Rule],
}

#[derive(Serialize)]
struct Location<'r> {
    file: String,
    line: usize,
    column: usize,
    label: &'r str,
}

pub fn render(report: &Report) -> String {
    let plans = report.plans.iter().map(|plan| JsonPlan {
        path: &plan.path,
        resource_changes: plan.resource_changes,
        pools_checked: plan.pools_checked,
        pools_without_profile: plan.pools_without_profile,
        machines_checked: plan.machines_checked,
        other_machines_destroyed: plan.other_machines_destroyed,
        others_destroyed: plan.others_destroyed,
        partial: plan.is_partial,
        rehearsal: plan.rehearsal.lists.as_ref(),
        rehearsal_note: plan.rehearsal.note.as_deref(),
    });
    let errors = report.failures.iter().map(|failure| Error {
        subject: &failure.subject,
        message: &failure.message,
        help: failure.help.as_deref(),
    });
    let let_through = report.let_through.iter().map(|entry| JsonLowered {
        rule: entry.rule,
        level: entry.level,
        file: report.places.for_reader(&entry.file),
        count: entry.count,
        covers: &entry.covers,
    });
    text::json(&JsonReport {
        let_through: let_through.collect(),
        schema_version: 1,
        verdict: report.verdict(),
        plans: plans.collect(),
        cluster_evidence: report.evidence.as_deref(),
        errors: errors.collect(),
        findings: report
            .worst_first()
            .into_iter()
            .map(|(plan, finding)| entry(plan, finding, &report.places))
            .collect(),
    })
}

fn entry<'r>(plan: &'r PlanReport, finding: &'r Finding, places: &Places) -> JsonFinding<'r> {
    let location = |span: &'r Span| Location {
        file: places.for_reader(&span.file),
        line: span.line,
        column: span.columns.0,
        label: &span.label,
    };
    JsonFinding {
        rule: finding.rule,
        severity: finding.severity,
        blocking: finding.is_blocking,
        address: &finding.address,
        pool: finding.pool.as_deref(),
        plan: &plan.path,
        fingerprint: &finding.fingerprint,
        summary: &finding.message.summary,
        origin: finding.origins.first().map(|origin| location(&origin.span)),
        cause: &finding.message.cause,
        changes: &finding.changes,
        effect: &finding.message.effect,
        evidence: &finding.message.evidence,
        fix: finding.message.fix.iter().map(|step| JsonStep { text: &step.text, code: step.code() }).collect(),
        patch: finding.offer().map(|offer| places.diff(&offer.patch.diff)),
        no_patch: finding.why_no_patch(places),
        nodes_removed_max: finding.nodes_removed_max,
        data_lost: &finding.at_risk.data_lost,
        volumes: &finding.at_risk.volumes,
        left_on_nodes: &finding.brief.left,
        network_claims: &finding.at_risk.network_claims,
        workloads: &finding.at_risk.workloads,
        disruption_budgets: &finding.at_risk.budgets,
        location: finding.spans.first().map(location),
        related_locations: finding.spans.iter().skip(1).map(location).collect(),
        waived: finding.waived.as_ref(),
        waiver: (!finding.waiver.is_empty()).then(|| finding.waiver.join("\n") + "\n"),
        covers: &finding.covers,
    }
}
