//! An audit on one screen: the grid, the few things to mend, and the conclusion.

use owo_colors::Style;

use super::{Length, MOST_CONCERNS, subjects};
use crate::audit::{Audit, Cell, Concern, Conclusion, Grid};
use crate::findings::Severity;
use crate::report::page::{Page, fill, style};
use crate::report::{Places, TerminalStyle};
use crate::util::text::{self, counted, printable, shortened};

/// Of the pools, and of the zones.
const MOST_ROWS: usize = 6;
const LONGEST_NAME: usize = 24;

pub fn render(audit: &Audit, length: Length, look: TerminalStyle) -> String {
    let mut page = Page { out: String::new(), look, places: &Places::default(), names_plans: false };
    let (concerns, more) = length.cut(&audit.concerns, MOST_CONCERNS);
    if !audit.grid.rows.is_empty() && (!concerns.is_empty() || length == Length::Verbose) {
        grid(&mut page, &audit.grid, length);
    }
    concerns.iter().for_each(|one| concern(&mut page, one, length));
    if more > 0 {
        page.line(&format!("{} to mend; --verbose has all.", counted(more, "more thing")));
    }
    conclusion(&mut page, &audit.conclusion);
    text::without_commands(&page.out)
}

fn grid(page: &mut Page<'_>, grid: &Grid, length: Length) {
    let heading = |text: &&str| ((*text).to_owned(), Style::new().bold());
    let mut lines = vec![Vec::from_iter(["", "nodes"].iter().chain(&grid.columns).map(heading))];
    let mut left_out = Vec::new();
    for alike in grid.rows.chunk_by(|a, b| a.kind == b.kind) {
        let (shown, more) = length.cut(alike, MOST_ROWS);
        left_out.extend((more > 0).then(|| counted(more, &format!("more {}", alike[0].kind))));
        for row in shown {
            let longest = if length == Length::Short { LONGEST_NAME } else { usize::MAX };
            let start = [row.title(|name| printable(&shortened(name, longest)).into_owned()), row.nodes.to_string()]
                .map(|text| (text, Style::new()));
            lines.push(start.into_iter().chain(row.cells.iter().map(|own| cell(own.as_ref()))).collect());
        }
    }
    let width = |column: usize| lines.iter().map(|line| line[column].0.chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..lines[0].len()).map(width).collect();
    for line in &lines {
        let padded = |((text, style), width): (&(String, Style), &usize)| {
            page.paint(text, *style) + &" ".repeat(width + 2 - text.chars().count())
        };
        let text: String = line.iter().zip(&widths).map(padded).collect();
        page.line(text.trim_end());
    }
    if !left_out.is_empty() {
        page.line(&format!("and {}, none worse off", text::listed(left_out)));
    }
    page.line("");
}

fn cell(cell: Option<&Cell>) -> (String, Style) {
    match cell {
        None => (String::new(), Style::new()),
        Some(cell) if cell.fails => (format!("✕ {}", cell.words), style(Severity::Error)),
        Some(cell) if cell.is_harmless() => (cell.words.clone(), Style::new().green()),
        Some(cell) => (cell.words.clone(), Style::new().yellow()),
    }
}

fn concern(page: &mut Page<'_>, concern: &Concern, length: Length) {
    page.tagged(concern.severity, concern.severity.name(), &concern.summary);
    match length {
        Length::Short => page.field("what", &subjects(concern, length)),
        Length::Verbose => page.fields("what", &concern.subjects),
    }
    page.field("why", concern.reason.as_deref().unwrap_or_default());
    page.field("do", &concern.fix);
    page.line("");
}

fn conclusion(page: &mut Page<'_>, conclusion: &Conclusion) {
    conclusion.missing.iter().for_each(|gap| page.wrapped("note: ", "      ", gap));
    if let Some(command) = &conclusion.dump_command {
        page.text_and_command("", "", "Use --kube-context, or collect:", command);
    }
    conclusion.remarks.iter().for_each(|remark| page.wrapped("", "", remark));
    let color =
        if conclusion.severity == Severity::Note { Style::new().green().bold() } else { style(conclusion.severity) };
    page.line(&page.paint(&fill(&conclusion.sentence, page.look.width, "", ""), color));
}
