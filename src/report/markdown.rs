//! The report as a pull-request comment or a step summary.

use super::entries::{self, Entry};
use super::groups::{self, Group};
use super::markdown_text::{block, code, html_code, prose, row};
use super::page::Page;
use super::verbose::Said;
use super::{PlanReport, Report, TerminalStyle, Verdict, excerpt, places, short};
use crate::findings::Severity;
use crate::findings::{Finding, Message, RehearsalReport, Remedy};
use crate::util::grouping::distinct;
use crate::util::input::CONFIG_FILE;
use crate::util::text::{self, counted, listed};

/// GitHub drops a step summary above 1 MiB.
pub const SUMMARY_LIMIT: usize = 1_000_000;
/// Room for the lines that say what was left out.
const RESERVE: usize = 400;
const MOST_ROWS: usize = 15;
/// Later entries get one line each.
const MOST_AT_A_GLANCE: usize = 10;

/// At most `limit` bytes. The verdict always stays; what is folded goes before the entries, the least severe first.
pub fn render(report: &Report, limit: usize) -> String {
    let entries = entries::of(report.worst_first());
    let shown = Vec::from_iter(entries.iter().filter(|entry| entry.lead().needs_attention()));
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
    let (drawn, listed) = shown.split_at(shown.len().min(MOST_AT_A_GLANCE));
    let glances = drawn.iter().map(|entry| glance(report, entry)).chain(listed.iter().map(|entry| one_line(entry)));
    left_out += shown.len() - append(&mut out, room * 3 / 4, glances);
    append(&mut out, room * 7 / 8, report.plans.iter().map(|plan| rehearsal(report, plan)));
    let waive = report.waive_command().map(|command| format!("**If it is meant:** {}\n\n", code(&command)));
    append(&mut out, room * 7 / 8, waive.into_iter());
    let detailed = append(&mut out, room, entries.iter().map(|entry| folded(report, entry)));
    if left_out > 0 || detailed < entries.len() {
        let rows = if left_out > 0 { format!(", and so are {}", counted(left_out, "line")) } else { String::new() };
        let dropped = counted(entries[detailed..].iter().map(|entry| entry.findings.len()).sum::<usize>(), "finding");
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

/// An entry as the short terminal report has it.
fn glance(report: &Report, entry: &Entry<'_>) -> String {
    let lead = entry.lead();
    let places = report.places.of_forge();
    let plan = if report.plans.len() > 1 { format!(", in {}", code(&entry.findings[0].0.path)) } else { String::new() };
    let mut out = format!("#### {} {}: {}{plan}\n\n", icon(lead), lead.rule, prose(&entry.title(&places)));
    if lead.severity > Severity::Note {
        let mut page = Page { out: String::new(), look: TerminalStyle::PLAIN, places: &places, names_plans: false };
        short::facts(&mut page, entry);
        out += &(block("text", page.out.lines().map(str::to_owned), "") + "\n");
    }
    let mut item = |name: &str, text: String| out += &format!("- **{name}:** {text}\n");
    entry.others(&places).into_iter().for_each(|(finding, text)| item(&format!("Also {}", finding.rule), prose(&text)));
    let waivers = entry.all().flat_map(|finding| &finding.waived);
    if let Some(waived) = &lead.waived {
        item(&format!("Waived by {}", code(&waived.by)), prose(&waived.reason));
        distinct(waivers.flat_map(|waived| &waived.unbounded))
            .into_iter()
            .take(MOST_ROWS)
            .for_each(|harm| item("No bound", prose(harm)));
    }
    distinct(entry.all().filter_map(Finding::passes_too)).into_iter().for_each(|rules| item("This also covers", rules));
    if lead.waived.is_none() {
        lead.brief.reason.iter().for_each(|reason| item("Why", prose(reason)));
        distinct(entry.all().flat_map(|finding| &finding.brief.unwaived))
            .into_iter()
            .take(MOST_ROWS)
            .for_each(|text| item("Waiver", prose(text)));
        let acting = entry.acting();
        acting.brief.next.iter().for_each(|step| item("Do", next_step(step, acting, report)));
    }
    out + "\n"
}

fn one_line(entry: &Entry<'_>) -> String {
    let lead = entry.lead();
    format!("{} **{}** on {}: {}\n\n", icon(lead), lead.rule, code(&lead.address), prose(&lead.message.summary))
}

fn next_step(step: &Remedy, finding: &Finding, report: &Report) -> String {
    match short::short_code(step).as_slice() {
        _ if finding.offer().is_some() => {
            format!("{}. For the patch: {}", prose(&step.text), code(&report.command("fix")))
        }
        [] => prose(&step.text),
        lines => format!("{}\n{}", prose(&step.text), block("text", lines.to_vec(), "  ").trim_end()),
    }
}

fn rehearsal(report: &Report, plan: &PlanReport) -> String {
    let RehearsalReport { affected, line, capacity, note, .. } = &plan.rehearsal;
    let line = line.as_ref().map(|line| format!("{line} {}", capacity.as_deref().unwrap_or_default()));
    let label = if report.plans.len() > 1 { format!("{}: ", code(&plan.path)) } else { String::new() };
    let lines = line.as_deref().into_iter().chain(note.as_deref().map(text::first_sentence));
    let mut out: String = lines.map(|text| format!("{label}{}\n\n", prose(text))).collect();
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

/// All else that is known of an entry, each thing once.
fn folded(report: &Report, entry: &Entry<'_>) -> String {
    let (lead, mut said) = (entry.lead(), Said::default());
    let label = match distinct(entry.findings.iter().map(|(plan, finding)| (&plan.path, &finding.address))).as_slice() {
        [(plan, _)] if report.plans.len() > 1 => format!(" in {}", html_code(plan)),
        [_] => String::new(),
        several => format!(" and {} more", several.len() - 1),
    };
    let groups: String = groups::of(entry.findings.clone())
        .iter()
        .take(MOST_ROWS)
        .map(|group| details(report, group, &mut said))
        .collect();
    format!(
        "<details><summary>{} All about <b>{}</b> on {}{label}</summary>\n\n{groups}</details>\n\n",
        icon(lead),
        lead.rule,
        html_code(&lead.address)
    )
}

fn details(report: &Report, group @ Group { whole: finding, entries }: &Group<'_>, said: &mut Said) -> String {
    let address = |(plan, finding): &groups::PlanFinding<'_>| {
        let label = if report.plans.len() > 1 { format!(" in {}", code(&plan.path)) } else { String::new() };
        code(&text::shortened(&finding.address, 300)) + &label
    };
    let mut out = format!(
        "**{}** on {}: {}\n\n",
        finding.rule,
        listed(entries.iter().map(address)),
        prose(&finding.message.summary)
    );
    let finding = &Finding {
        message: Message {
            cause: said.new_lines(&finding.message.cause),
            effect: said.new_lines(std::slice::from_ref(&finding.message.effect)).concat(),
            evidence: said.new_lines(&[finding.brief.left.as_slice(), &finding.message.evidence].concat()),
            fix: said.new_steps(&finding.message.fix),
            ..finding.message.clone()
        },
        ..Finding::clone(finding)
    };
    let volumes = said.new_rows(&finding.at_risk.volumes);
    if let Some(span) = places::own_span(finding) {
        let place = code(&format!("{}:{}", report.places.for_forge(&span.file), span.line));
        out.extend(said.is_new(&place).then(|| format!("**Where:** {place}\n\n")));
    }
    if !finding.message.cause.is_empty() {
        out += &format!("**The cause:** {}\n\n", prose(&finding.message.cause.join(" ")));
    }
    let lines = excerpt::diff_lines(finding, excerpt::MOST_DIFF_LINES).into_iter();
    let diff =
        block("text", lines.map(|(line, label)| label.map_or(line.clone(), |label| format!("{line}  # {label}"))), "");
    if finding.needs_attention() && said.is_new(&diff) {
        out += &(diff + "\n");
    }
    if !finding.message.effect.is_empty() {
        out += &format!("**What apply does:** {}\n\n", prose(&finding.message.effect));
    }
    if !volumes.is_empty() {
        out += "| Claim | Size | Storage | Copies now | Copies after | Outcome |\n|:--|--:|:--|--:|--:|:--|\n";
        for volume in volumes.iter().take(MOST_ROWS) {
            let stress = if volume.is_grave { "**" } else { "" };
            let [cells @ .., outcome] = volume.cells().map(|cell| prose(&cell));
            out += &row(cells.into_iter().chain([format!("{stress}{outcome}{stress}")]));
        }
        out.extend(
            (volumes.len() > MOST_ROWS).then(|| format!("| and {} more | | | | | |\n", volumes.len() - MOST_ROWS)),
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
    let diff = report.places.diff_for_forge(&group.diff());
    if let Some(offer) = finding.offer().filter(|_| said.is_new(&diff)) {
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
    out
}
