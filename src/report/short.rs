//! One entry at a glance: the edited line, the nodes and the data, one reason and one next step.

use owo_colors::Style;

use super::entries::Entry;
use super::page::{MARGIN, Page, style};
use super::picture::{self, Row};
use super::{Report, excerpt};
use crate::findings::{Finding, Remedy, Severity};
use crate::util::grouping::distinct;
use crate::util::text::listed;

/// Of any list.
pub(super) const MOST_ROWS: usize = 3;

pub(super) fn entry(page: &mut Page<'_>, entry: &Entry<'_>, report: &Report) {
    let lead = entry.lead();
    page.heading(lead, &page.titled(entry.findings[0], &entry.title(page.places)));
    if lead.severity > Severity::Note {
        facts(page, entry);
    }
    others(page, entry);
    if lead.waived.is_some() {
        waivers(page, entry);
    } else {
        // A note's title says it all, unless it has a reason of its own.
        let reason =
            lead.brief.reason.as_ref().filter(|_| lead.severity > Severity::Note || lead.message.reason.is_some());
        page.field("why", reason.map_or("", String::as_str));
        page.fields("waiver", &distinct(entry.all().filter_map(|finding| finding.brief.unwaived.clone())));
        next_step(page, entry.acting(), report);
    }
    page.field("covers", &listed(distinct(entry.all().filter_map(Finding::passes_too))));
    page.line("");
}

/// The line that causes it, and what becomes of the nodes and the data.
pub(super) fn facts(page: &mut Page<'_>, entry: &Entry<'_>) {
    let (lead, look) = (entry.lead(), page.look);
    let places = excerpt::causing_places(lead);
    match excerpt::of_source(&places, page.places, look) {
        Some(frame) => page.out += &frame,
        None => {
            page.out += &excerpt::of_plan(lead, look, lead.message.highlights.len().min(excerpt::MOST_CAUSES));
            let place = places.first().map(|span| format!("{}:{}", page.places.for_reader(&span.file), span.line));
            page.field("at", &place.unwrap_or_default());
        }
    }
    nodes(page, entry, MOST_ROWS);
    match entry.volumes().as_slice() {
        [] => page.field("data", &entry.data().unwrap_or_default()),
        volumes => draw(page, "data", picture::volumes(volumes, MOST_ROWS)),
    }
    let left = distinct(entry.all().flat_map(|finding| finding.brief.left.clone()));
    let rest = left.len().checked_sub(MOST_ROWS + 1).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more"));
    page.fields("still", &Vec::from_iter(left.into_iter().take(MOST_ROWS + 1).chain(rest)));
}

pub(super) fn nodes(page: &mut Page<'_>, entry: &Entry<'_>, most: usize) {
    draw(page, "nodes", picture::nodes(&entry.nodes(), most));
}

fn draw(page: &mut Page<'_>, name: &str, rows: Vec<Row>) {
    for (position, row) in rows.into_iter().enumerate() {
        let start = page.paint(&row.start, if row.is_grave { style(Severity::Error) } else { Style::new() });
        page.wrapped(
            &(page.margin(if position == 0 { name } else { "" }) + &start),
            &format!("{MARGIN}  "),
            &row.words,
        );
    }
}

fn others(page: &mut Page<'_>, entry: &Entry<'_>) {
    let line = |(finding, text): (&Finding, String)| format!("{}[{}]: {text}", finding.severity.name(), finding.rule);
    page.fields("also", &Vec::from_iter(entry.others(page.places).into_iter().map(line)));
}

fn next_step(page: &mut Page<'_>, finding: &Finding, report: &Report) {
    let Some(step) = &finding.brief.next else { return };
    let margin = page.margin("do");
    match step.code().as_slice() {
        _ if finding.offer().is_some() => {
            page.text_and_command(&margin, MARGIN, &format!("{}. For the patch:", step.text), &report.command("fix"))
        }
        [] => page.field("do", &step.text),
        [command] => page.text_and_command(&margin, MARGIN, &step.text, command),
        _ => {
            page.field("do", &step.text);
            page.code(&short_code(step));
        }
    }
}

/// A block of configuration is of use only whole. Of many commands, the first shows what to do.
pub(super) fn short_code(step: &Remedy) -> Vec<String> {
    let mut lines = step.code();
    if lines.len() > MOST_ROWS && lines[0].starts_with("kubectl") {
        lines.truncate(1);
        lines.push("# --verbose has the other commands".to_owned());
    }
    lines
}

fn waivers(page: &mut Page<'_>, entry: &Entry<'_>) {
    waiver(page, entry.lead());
    let own = entry.lead().waived.iter().flat_map(|waived| [&waived.renewal, &waived.unbounded]).flatten();
    let all = entry
        .all()
        .flat_map(|finding| &finding.waived)
        .flat_map(|waived| [&waived.renewal, &waived.unbounded])
        .flatten();
    let more = distinct(own.clone().chain(all)).into_iter().skip(own.count()).take(MOST_ROWS);
    page.fields("", &Vec::from_iter(more.cloned()));
}

/// What the waiver of a finding says, and what it lets through.
pub(super) fn waiver(page: &mut Page<'_>, finding: &Finding) {
    let Some(waived) = &finding.waived else { return };
    page.field(
        "reason",
        &format!("{} (waived by {}; {} without it)", waived.reason, waived.by, waived.severity.name()),
    );
    page.field("renew", waived.renewal.as_deref().unwrap_or_default());
    page.field("bounds", waived.unbounded.as_deref().unwrap_or_default());
    page.field("lost", &listed(&finding.at_risk.data_lost));
}
