//! An audit for a job's summary or an issue.

use super::{Length, subjects};
use crate::audit::{Audit, Cell, Concern, Grid};
use crate::report::markdown_text::{block, code, prose, row};
use crate::util::text;

pub fn render(audit: &Audit, length: Length) -> String {
    let conclusion = &audit.conclusion;
    let mut parts = vec![format!("### poolguard audit\n\n**{}**\n", prose(&conclusion.sentence))];
    parts.extend((!audit.grid.rows.is_empty()).then(|| grid(&audit.grid)));
    parts.extend(audit.concerns.iter().map(|one| concern(one, length)));
    parts.extend(conclusion.missing.iter().chain(&conclusion.remarks).map(|note| format!("Note: {}\n", prose(note))));
    parts.extend(
        conclusion
            .dump_command
            .iter()
            .map(|command| format!("Use `--kube-context`, or collect:\n\n{}", block("sh", [command.clone()], ""))),
    );
    text::without_commands(&parts.join("\n"))
}

fn grid(grid: &Grid) -> String {
    let headings = ["", "nodes"].iter().chain(&grid.columns).map(|text| (*text).to_owned());
    let cell = |cell: &Option<Cell>| match cell {
        Some(cell) if cell.fails => format!("**✕ {}**", cell.words),
        Some(cell) => cell.words.clone(),
        None => String::new(),
    };
    let rows = grid.rows.iter().map(|own| {
        let start = [own.title(code), own.nodes.to_string()];
        row(start.into_iter().chain(own.cells.iter().map(cell)))
    });
    [row(headings.clone()), row(headings.map(|_| "---".to_owned()))].into_iter().chain(rows).collect()
}

fn concern(concern: &Concern, length: Length) -> String {
    let reason = concern.reason.iter().map(|reason| format!("- Why: {}\n", prose(reason))).collect::<String>();
    format!(
        "**{}: {}**\n\n- What: {}\n{reason}- Do: {}\n",
        concern.severity.name(),
        prose(&concern.summary),
        prose(&subjects(concern, length)),
        prose(&concern.fix)
    )
}
