//! All that is known of one entry, each thing once.

use std::collections::HashSet;

use owo_colors::Style;

use super::entries::Entry;
use super::groups::{self, Group};
use super::page::{MARGIN, Page, style};
use super::{excerpt, short};
use crate::findings::{ChangedAttribute, Finding, Remedy, Severity, VolumeRow};
use crate::util::input::CONFIG_FILE;
use crate::util::text::{self, listed, printable};

/// Of any list. JSON has the rest.
pub(super) const MOST_ROWS: usize = 10;

/// What an entry's earlier findings have said, so that the later ones do not repeat it.
#[derive(Default)]
pub(super) struct Said(HashSet<String>);

impl Said {
    pub fn is_new(&mut self, text: &str) -> bool {
        self.0.insert(text.to_owned())
    }

    pub fn new_lines(&mut self, lines: &[String]) -> Vec<String> {
        lines.iter().filter(|line| self.is_new(line)).cloned().collect()
    }

    pub fn new_rows(&mut self, volumes: &[VolumeRow]) -> Vec<VolumeRow> {
        volumes.iter().filter(|row| self.is_new(&row.cells().concat())).cloned().collect()
    }

    pub fn new_steps(&mut self, steps: &[Remedy]) -> Vec<Remedy> {
        steps.iter().filter(|step| self.is_new(&(step.text.clone() + &step.code().concat()))).cloned().collect()
    }
}

pub(super) fn entry(page: &mut Page<'_>, entry: &Entry<'_>) {
    let mut said = Said::default();
    for (position, group) in groups::of(entry.findings.clone()).iter().enumerate() {
        located(page, group, &mut said);
        if position == 0 && entry.lead().severity > Severity::Note {
            short::nodes(page, entry, MOST_ROWS);
        }
        explained(page, group, &mut said);
    }
}

fn located(page: &mut Page<'_>, group: &Group<'_>, said: &mut Said) {
    let finding = &*group.whole;
    page.heading(finding, &finding.message.summary);
    let is_note = finding.severity == Severity::Note;
    let places = excerpt::places_to_show(finding);
    let source = excerpt::of_source(&places, page.places, page.look).filter(|_| !is_note);
    let frame =
        source.clone().or_else(|| (!is_note).then(|| excerpt::of_plan(finding, page.look, excerpt::MOST_DIFF_LINES)));
    page.out.extend(frame.filter(|frame| said.is_new(frame)));
    page.addresses(&group.entries);
    let (name, text) = match (&source, places.first()) {
        (Some(_), _) => {
            let change =
                |change: &ChangedAttribute| format!("{} = {}", text::shortened(&change.path, 120), change.within(80));
            ("also", listed(excerpt::unmarked(finding).map(change)))
        }
        (None, Some(span)) => ("at", format!("{}:{}", page.places.for_reader(&span.file), span.line)),
        (None, None) => return,
    };
    page.fields(name, &said.new_lines(&[text]));
}

fn explained(page: &mut Page<'_>, group: &Group<'_>, said: &mut Said) {
    let finding: &Finding = &group.whole;
    if finding.waived.is_some() {
        short::waiver(page, finding);
    } else {
        page.fields("cause", &said.new_lines(&finding.message.cause));
        page.fields("apply", &said.new_lines(std::slice::from_ref(&finding.message.effect)));
        volumes(page, &said.new_rows(&finding.at_risk.volumes));
        page.fields("still", &said.new_lines(&finding.brief.left));
        page.fields("why", &said.new_lines(&finding.message.evidence));
        page.steps("fix", &said.new_steps(&finding.message.fix));
    }
    page.field("covers", &finding.passes_too().unwrap_or_default());
    patch(page, group, said);
    waivers(page, group);
    if finding.severity > Severity::Note {
        page.fields("more", &said.new_lines(&[format!("poolguard explain {}", finding.rule)]));
    }
    page.line("");
}

fn patch(page: &mut Page<'_>, group: &Group<'_>, said: &mut Said) {
    let diff = page.places.diff(&group.diff());
    let Some(offer) = group.whole.offer().filter(|_| said.is_new(&diff)) else { return };
    page.field(
        "patch",
        &format!("This {}. To apply it, run the same command with fix --write in the place of check.", offer.does),
    );
    for line in groups::diff_lines(&diff) {
        let style = match line.chars().next() {
            Some('+') => Style::new().green(),
            Some('-') => Style::new().red(),
            _ => Style::new(),
        };
        page.line(format!("{MARGIN}{}", page.paint(&printable(&line), style)).trim_end());
    }
}

fn volumes(page: &mut Page<'_>, volumes: &[VolumeRow]) {
    if volumes.is_empty() {
        return;
    }
    let titles = ["claim", "size", "storage", "copies now", "after", ""].map(str::to_owned);
    let rows: Vec<[String; 6]> = [titles]
        .into_iter()
        .chain(volumes.iter().take(MOST_ROWS).map(|row| row.cells().map(|cell| printable(&cell).into_owned())))
        .collect();
    let widths: Vec<usize> =
        (0..6).map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)).collect();
    for (position, row) in rows.iter().enumerate() {
        let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}")).collect();
        let (name, style) = match position.checked_sub(1) {
            None => ("data", Style::new().underline()),
            Some(index) if volumes[index].is_grave => ("", style(Severity::Error)),
            Some(_) => ("", Style::new()),
        };
        page.line(&format!("{}{}", page.margin(name), page.paint(cells.join("  ").trim_end(), style)));
    }
    if volumes.len() > MOST_ROWS {
        page.field("", &format!("and {} more; --format json has them all", volumes.len() - MOST_ROWS));
    }
}

fn waivers(page: &mut Page<'_>, Group { whole, entries }: &Group<'_>) {
    // A warning that blocks nothing is no reason to paste anything.
    if whole.is_blocking || whole.severity == Severity::Error {
        let flag = if entries.len() == 1 { &whole.fingerprint } else { "CHANGE" };
        page.field("waive", &format!("If this is meant, add to {CONFIG_FILE} (or pass --waive {flag}=REASON):"));
        page.code(&whole.waiver);
    }
}
