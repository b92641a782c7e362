//! The report for a terminal or a CI log.

use std::collections::BTreeSet;

use owo_colors::Style;

use super::page::{Page, style};
use super::{Failure, Places, PlanReport, Report, TerminalStyle, Verdict, entries, excerpt, groups, short, verbose};
use crate::findings::{RehearsalReport, Severity};
use crate::util::grouping::distinct;
use crate::util::text::{self, counted, listed, printable};

/// Entries that are shown in full, and those that get a line after them. JSON has the rest.
const MOST_IN_FULL: usize = 25;
const MOST_IN_A_LINE: usize = 100;

pub fn render(report: &Report, look: TerminalStyle) -> String {
    let names_plans = report.plans.len() + report.failures.len() > 1;
    let mut page = Page { out: String::new(), look, places: &report.places, names_plans };
    let entries = entries::of(report.worst_first());
    let (full, rest) = entries.split_at(entries.len().min(MOST_IN_FULL));
    for entry in full {
        if report.style.is_verbose { verbose::entry(&mut page, entry) } else { short::entry(&mut page, entry, report) }
    }
    for entry in rest.iter().take(MOST_IN_A_LINE) {
        page.heading(entry.lead(), &page.titled(entry.findings[0], &entry.lead().one_line()));
    }
    if !rest.is_empty() {
        page.line("The report is cut short here; --format json has every finding in full.\n");
    }
    report.plans.iter().for_each(|plan| rehearsal(&mut page, plan, report.style.is_verbose));
    closing(&mut page, report);
    text::without_commands(&page.out)
}

/// What `poolguard fix` says beside the diff: what each patch does and what follows it, or why there is none.
pub fn render_patches(report: &Report, look: TerminalStyle) -> String {
    let mut page = Page { out: String::new(), look, places: &report.places, names_plans: report.plans.len() > 1 };
    let mut findings = report.worst_first();
    findings.retain(|(_, finding)| finding.is_blocking || finding.offer().is_some());
    for group in groups::of(findings) {
        page.heading(&group.whole, &group.whole.message.summary);
        page.addresses(&group.entries);
        match group.whole.offer() {
            Some(offer) => {
                page.field("patch", &format!("The patch {}.", offer.does));
                page.steps("then", &offer.next);
            }
            None => {
                let reasons = group.entries.iter().filter_map(|(_, finding)| finding.why_no_patch(&report.places));
                page.field("patch", &format!("There is none. {}", distinct(reasons).join(" ")));
                page.steps("fix", &group.whole.message.fix);
            }
        }
        page.line("");
    }
    text::without_commands(&page.out)
}

pub fn render_failure(failure: &Failure, places: &Places, look: TerminalStyle) -> String {
    let mut page = Page { out: String::new(), look, places, names_plans: false };
    page.line(&format!("{}: {}", page.paint("error", style(Severity::Error)), text::printable_lines(&failure.message)));
    if let Some(span) = &failure.span {
        match excerpt::of_source(std::slice::from_ref(span), places, look) {
            Some(frame) => page.out += &frame,
            None => page.field("at", &format!("{}:{}", places.for_reader(&span.file), span.line)),
        }
    }
    // Not wrapped: it ends in a command to paste.
    failure.help.iter().for_each(|help| page.line(&format!("  help: {}", printable(help))));
    text::without_commands(&page.out)
}

fn rehearsal(page: &mut Page<'_>, plan: &PlanReport, is_verbose: bool) {
    let RehearsalReport { affected, line, capacity, note, .. } = &plan.rehearsal;
    let of_plan = if page.names_plans { format!("{}: ", plan.path) } else { String::new() };
    let capacity = capacity.iter().filter(|_| is_verbose).map(|capacity| format!(" {capacity}")).collect::<String>();
    line.iter().for_each(|line| page.wrapped("", "", &format!("{of_plan}{line}{capacity}")));
    let rows = Vec::from_iter(affected.iter().filter(|row| is_verbose || !row.is_told_by_finding));
    let most = if is_verbose { verbose::MOST_ROWS } else { short::MOST_ROWS };
    let shown = Vec::from_iter(rows.iter().take(most).map(|row| (printable(&row.workload), printable(&row.fate))));
    let width = shown.iter().map(|(workload, _)| workload.chars().count()).max().unwrap_or(0);
    shown.iter().for_each(|(workload, fate)| page.line(&format!("  {workload:<width$}  {fate}")));
    if rows.len() > most {
        page.line(&format!("  and {} more; --format json has them all", rows.len() - most));
    }
    if let Some(note) = note {
        let note = if is_verbose { note } else { text::first_sentence(note) };
        page.wrapped("", "", &format!("{of_plan}note: {note}"));
    }
}

fn closing(page: &mut Page<'_>, report: &Report) {
    if report.style.is_verbose {
        for plan in report.plans.iter().filter(|_| report.plans.len() + report.failures.len() > 1) {
            let (pools, changes) =
                (counted(plan.pools_checked, "node pool"), counted(plan.resource_changes, "resource change"));
            page.line(&format!("read {}: {pools}, {changes}", printable(&plan.path)));
        }
        report.evidence.iter().for_each(|evidence| page.wrapped("", "", evidence));
    }
    for entry in &report.let_through {
        page.wrapped("", "", &entry.sentence(&page.places.for_reader(&entry.file)));
    }
    let color = match report.verdict() {
        Verdict::Pass if report.is_clean() => Style::new().green().bold(),
        Verdict::Pass => style(Severity::Warning),
        _ => style(Severity::Error),
    };
    if !report.plans.is_empty() {
        let more = if report.style.is_verbose || report.is_clean() { "" } else { " --verbose says more." };
        page.wrapped(&format!("{} ", page.paint(&format!("{}.", report.tally()), color)), "", &(report.scope() + more));
    }
    report.waive_command().iter().for_each(|command| page.text_and_command("", "", "If it is meant:", command));
    if !report.failures.is_empty() {
        let subjects = listed(report.failures.iter().map(|failure| &failure.subject).collect::<BTreeSet<_>>());
        page.line(&page.paint(&printable(&format!("This is no pass: the check failed on {subjects}.")), color));
    }
}
