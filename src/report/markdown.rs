//! The report as a pull-request comment or a step summary.

use super::groups::{self, Group, MOST_POOLS};
use super::markdown_text::{block, code, html_code, prose, row};
use super::{PlanReport, Report, Verdict, excerpt, places};
use crate::findings::Severity;
use crate::findings::{Finding, RehearsalReport};
use crate::util::input::CONFIG_FILE;
use crate::util::text::{self, counted, listed};

/// GitHub drops a step summary above 1 MiB.
pub const SUMMARY_LIMIT: usize = 1_000_000;
/// Room for the lines that say what was left out.
const RESERVE: usize = 400;
const MOST_ROWS: usize = 15;

/// At most `limit` bytes. The verdict always stays; details go before table rows, the least severe first.
pub fn render(report: &Report, limit: usize) -> String {
    let (shown, notes): (Vec<_>, Vec<_>) =
        groups::of(report.worst_first()).into_iter().partition(|group| group.whole.needs_attention());
    let mut out = heading(report);
    let footer = footer(report);
    let room = limit.saturating_sub(footer.len() + RESERVE);
    let failures = report.failures.iter().map(|failure| {
        let lines = failure.message.lines().chain(failure.help.as_deref()).take(MOST_ROWS);
        block("text", lines.map(|line| text::shortened(line, 500).into_owned()), "") + "\n"
    });
    let mut left_out = report.failures.len() - append(&mut out, room / 2, failures);
    let levels = report.places.levels_for_forge(&report.let_through).into_iter();
    left_out += levels.len()
        - append(&mut out, room / 2, levels.map(|(_, sentence)| format!("**Let through:** {}\n\n", prose(&sentence))));
    if !shown.is_empty() {
        out += "| | Pool | What apply does | At risk |\n|:-:|:--|:--|:--|\n";
        left_out += shown.len() - append(&mut out, room * 3 / 4, shown.iter().map(|group| table_row(report, group)));
        out += "\n";
    }
    append(&mut out, room * 7 / 8, report.plans.iter().map(|plan| rehearsal(report, plan)));
    let all = shown.iter().chain(&notes);
    let detailed = append(&mut out, room, all.map(|group| details(report, group)));
    if left_out > 0 || detailed < shown.len() + notes.len() {
        let rows = if left_out > 0 { format!(", and so are {}", counted(left_out, "row")) } else { String::new() };
        let dropped = counted(shown.len() + notes.len() - detailed, "finding");
        out += &format!(
            "**To fit the size limit, the details of the {dropped} of least severity are left out{rows}.** `poolguard check --format json` has them all.\n\n"
        );
    }
    text::without_commands(&(out + &footer))
}

/// The report of a plan that had findings and is clean now.
pub fn resolved(report: &Report) -> String {
    let levels = report.places.levels_for_forge(&report.let_through).into_iter().take(MOST_ROWS);
    let levels: String = levels.map(|(_, sentence)| format!("**Let through:** {}\n\n", prose(&sentence))).collect();
    let lines = report.plans.iter().flat_map(|plan| &plan.rehearsal.line).take(MOST_ROWS);
    let rehearsals: String = lines.map(|line| format!("{}\n\n", prose(line))).collect();
    format!(
        "### ✅ poolguard: resolved\n\nThe plan no longer has an error or a warning.\n\n{levels}{rehearsals}{}",
        footer(report)
    )
}

/// A line that says why the report is not on the pull request.
pub fn not_posted(reason: &str) -> String {
    format!("> The comment was not posted: {}\n", prose(reason))
}

/// Appends pieces until one does not fit, and returns how many did.
fn append(out: &mut String, limit: usize, pieces: impl Iterator<Item = String>) -> usize {
    let mut count = 0;
    for piece in pieces.map(|piece| text::without_commands(&piece)) {
        if out.len() + piece.len() > limit {
            break;
        }
        *out += &piece;
        count += 1;
    }
    count
}

fn heading(report: &Report) -> String {
    let tally = report.tally().to_lowercase();
    let has_errors = report.findings().any(|(_, finding)| finding.severity == Severity::Error);
    let verdict = match report.verdict() {
        Verdict::Unchecked => "❓ poolguard could not check this plan, so this is no pass".to_owned(),
        Verdict::Blocked => format!("🛑 poolguard blocks this plan: {tally}"),
        Verdict::Pass if has_errors => format!("⚠️ poolguard is set not to block, and found {tally}"),
        Verdict::Pass if report.is_clean() => "✅ poolguard passes this plan".to_owned(),
        Verdict::Pass => format!("⚠️ poolguard passes this plan with {tally}"),
    };
    format!("### {verdict}\n\n")
}

fn footer(report: &Report) -> String {
    if report.plans.is_empty() {
        return String::new();
    }
    let plans = listed(report.plans.iter().map(|plan| code(&text::shortened(&plan.path, 200))));
    let plans = if report.plans.len() > 1 { format!(" Read {plans}.") } else { String::new() };
    let evidence = report.evidence.as_deref().map(|evidence| format!(" {}", prose(evidence))).unwrap_or_default();
    format!("<sub>{}{plans}{evidence}</sub>\n", report.scope())
}

fn icon(finding: &Finding) -> &'static str {
    match finding.severity {
        Severity::Error => "🛑",
        Severity::Warning => "⚠️",
        Severity::Note if finding.waived.is_some() => "☑️",
        Severity::Note => "ℹ️",
    }
}

fn table_row(report: &Report, Group { whole: finding, entries }: &Group<'_>) -> String {
    let address = |(plan, finding): &groups::PlanFinding<'_>| {
        let label = if report.plans.len() > 1 { format!("<br>in {}", code(&plan.path)) } else { String::new() };
        code(&text::shortened(&finding.address, 300)) + &label
    };
    let rest = entries.len().checked_sub(MOST_POOLS).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more"));
    let addresses: Vec<String> = entries.iter().take(MOST_POOLS).map(address).chain(rest).collect();
    let waived = finding.waived.as_ref().map(|waived| {
        let unbounded = waived.unbounded.as_ref().map(|harm| format!("<br>{}", prose(harm))).unwrap_or_default();
        format!("<br>**Waived** by {}: {}{unbounded}", code(&waived.by), prose(&waived.reason))
    });
    let covers = finding.passes_too().map(|rules| format!("<br>This also covers {rules}."));
    let threatened: Vec<String> = finding.at_risk.volumes.iter().map(|volume| code(&volume.claim)).collect();
    let data = match (finding.at_risk.data_lost.is_empty(), threatened.is_empty()) {
        (false, _) => {
            Some(format!("**the last copy of** {}", listed(finding.at_risk.data_lost.iter().map(|claim| code(claim)))))
        }
        (true, false) => Some(format!("copies of {}", listed(threatened))),
        (true, true) => finding.message.at_risk.map(str::to_owned),
    };
    let nodes =
        finding.nodes_removed_max.filter(|count| *count > 0).map(|count| format!("up to {}", counted(count, "node")));
    let risks: Vec<String> = data.into_iter().chain(nodes).collect();
    row([
        icon(finding).to_owned(),
        addresses.join("<br>"),
        prose(&finding.message.summary) + &waived.unwrap_or_default() + &covers.unwrap_or_default(),
        if risks.is_empty() { "see below".to_owned() } else { risks.join("<br>") },
    ])
}

fn rehearsal(report: &Report, plan: &PlanReport) -> String {
    let RehearsalReport { affected, line, note, .. } = &plan.rehearsal;
    let label = if report.plans.len() > 1 { format!("{}: ", code(&plan.path)) } else { String::new() };
    let mut out: String = line.iter().chain(note).map(|text| format!("{label}{}\n\n", prose(text))).collect();
    if !affected.is_empty() {
        out += "| Workload | What happens |\n|:--|:--|\n";
        out.extend(
            affected.iter().take(MOST_ROWS).map(|affected| row([code(&affected.workload), prose(&affected.fate)])),
        );
        out.extend((affected.len() > MOST_ROWS).then(|| format!("| and {} more | |\n", affected.len() - MOST_ROWS)));
        out += "\n";
    }
    out
}

fn details(report: &Report, group @ Group { whole: finding, entries }: &Group<'_>) -> String {
    let label = match entries.as_slice() {
        [(plan, _)] if report.plans.len() > 1 => format!(" in {}", html_code(&plan.path)),
        [_] => String::new(),
        several => format!(" and {} more", several.len() - 1),
    };
    let mut out = format!(
        "<details><summary>{} <b>{}</b> on {}{label}</summary>\n\n",
        icon(finding),
        finding.rule,
        html_code(&finding.address)
    );
    if let Some(span) = places::own_span(finding) {
        out += &format!("**Where:** {}\n\n", code(&format!("{}:{}", report.places.for_forge(&span.file), span.line)));
    }
    if !finding.message.cause.is_empty() {
        out += &format!("**The cause:** {}\n\n", prose(&finding.message.cause.join(" ")));
    }
    if finding.needs_attention() {
        let lines = excerpt::diff_lines(finding).into_iter();
        out += &block(
            "text",
            lines.map(|(line, label)| label.map_or(line.clone(), |label| format!("{line}  # {label}"))),
            "",
        );
        out += "\n";
    } else {
        out += &format!("**Note:** {}\n\n", prose(&finding.message.summary));
    }
    if !finding.message.effect.is_empty() {
        out += &format!("**What apply does:** {}\n\n", prose(&finding.message.effect));
    }
    if !finding.at_risk.volumes.is_empty() {
        out += "| Claim | Size | Storage | Copies now | Copies after | Outcome |\n|:--|--:|:--|--:|--:|:--|\n";
        for volume in finding.at_risk.volumes.iter().take(MOST_ROWS) {
            let stress = if volume.is_grave { "**" } else { "" };
            let [cells @ .., outcome] = volume.cells().map(|cell| prose(&cell));
            out += &row(cells.into_iter().chain([format!("{stress}{outcome}{stress}")]));
        }
        out.extend(
            (finding.at_risk.volumes.len() > MOST_ROWS)
                .then(|| format!("| and {} more | | | | | |\n", finding.at_risk.volumes.len() - MOST_ROWS)),
        );
        out += "\n";
    }
    if !finding.message.evidence.is_empty() {
        out += &format!("**How we know:** {}\n\n", prose(&finding.message.evidence.join(" ")));
    }
    if !finding.message.fix.is_empty() {
        out += "**The safe way:**\n\n";
        for (position, step) in finding.message.fix.iter().enumerate() {
            let number = format!("{}. ", position + 1);
            out += &format!("{number}{}\n", prose(&step.text));
            out.extend((!step.code().is_empty()).then(|| block("text", step.code(), &" ".repeat(number.len()))));
        }
        out += "\n";
    }
    if let Some(offer) = finding.offer() {
        let diff = report.places.diff_for_forge(&group.diff());
        out += &format!("**The patch** {}. `poolguard fix --write` applies it:\n\n", prose(&offer.does));
        out += &(block("diff", groups::diff_lines(&diff), "") + "\n");
    }
    if !finding.waiver.is_empty() {
        out += &format!(
            "**If this is meant,** add to `{}`:\n\n{}\n",
            CONFIG_FILE,
            block("toml", finding.waiver.clone(), "")
        );
    }
    out + "</details>\n\n"
}
