//! The report for a terminal or a CI log.

use std::collections::{BTreeSet, HashMap};

use owo_colors::{OwoColorize, Style};

use super::{Failure, Places, PlanReport, Report, Verdict, excerpt};
use crate::finding::{Finding, RehearsalReport, VolumeRow};
use crate::input::CONFIG_FILE;
use crate::severity::Severity;
use crate::text::{self, counted, listed, printable};

/// Findings shown in full, and rows of any list. JSON has the rest.
const MOST_IN_FULL: usize = 25;
const MOST_ROWS: usize = 10;
const SMALLEST_GROUP: usize = 3;
const MARGIN: &str = "         ";

#[derive(Clone, Copy)]
pub struct Look {
    pub has_color: bool,
    pub width: usize,
}

impl Look {
    pub const PLAIN: Look = Look { has_color: false, width: 100 };
}

type Entry<'r> = (&'r PlanReport, &'r Finding);

struct Page<'r> {
    out: String,
    look: Look,
    places: &'r Places,
    names_plans: bool,
}

pub fn render(report: &Report, look: Look) -> String {
    let mut page = Page {
        out: String::new(),
        look,
        places: &report.places,
        names_plans: report.plans.len() + report.failures.len() > 1,
    };
    let groups = groups(report.worst_first());
    let (full, rest) = groups.split_at(groups.len().min(MOST_IN_FULL));
    full.iter().for_each(|group| page.group(group));
    for group in rest.iter().take(10 * MOST_ROWS) {
        let more = if group.len() > 1 { format!(" (and {} like it)", group.len() - 1) } else { String::new() };
        page.heading(group[0].1, &format!("{}{more}", page.titled(group[0], &group[0].1.one_line())));
    }
    if !rest.is_empty() {
        page.line("The report is cut short here; --format json has every finding in full.\n");
    }
    report.plans.iter().for_each(|plan| page.rehearsal(plan));
    page.closing(report);
    text::without_commands(&page.out)
}

pub fn render_failure(failure: &Failure, places: &Places, look: Look) -> String {
    let mut page = Page { out: String::new(), look, places, names_plans: false };
    page.line(&format!("{}: {}", page.paint("error", style(Severity::Error)), text::printable_lines(&failure.message)));
    if let Some(span) = &failure.span {
        match excerpt::of_source(std::slice::from_ref(span), places, look.has_color) {
            Some(frame) => page.out += &frame,
            None => page.field("at", &format!("{}:{}", places.for_reader(&span.file), span.line)),
        }
    }
    // Not wrapped: it ends in a command to paste.
    failure.help.iter().for_each(|help| page.line(&format!("  help: {}", printable(help))));
    text::without_commands(&page.out)
}

/// Pools that share a cause are shown once. What the cluster or a waiver says of one keeps it apart.
fn groups(findings: Vec<Entry<'_>>) -> Vec<Vec<Entry<'_>>> {
    let mut positions = HashMap::new();
    let mut groups: Vec<Vec<Entry<'_>>> = Vec::new();
    for (number, entry @ (_, finding)) in findings.into_iter().enumerate() {
        let is_particular = !finding.stakes.volumes.is_empty()
            || !finding.stakes.workloads.is_empty()
            || finding.words.marks.is_empty();
        let paths: Vec<_> = finding.words.marks.iter().map(|mark| &mark.path).collect();
        let key = (
            finding.rule,
            finding.severity,
            paths,
            &finding.words.evidence,
            finding.waived.as_ref().map(|waived| (&waived.reason, &waived.renewal)),
            &finding.covers,
            is_particular.then_some(number),
        );
        let position = *positions.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(entry);
    }
    groups
        .into_iter()
        .flat_map(|group| {
            if group.len() < SMALLEST_GROUP {
                group.into_iter().map(|entry| vec![entry]).collect()
            } else {
                vec![group]
            }
        })
        .collect()
}

fn style(severity: Severity) -> Style {
    match severity {
        Severity::Error => Style::new().red().bold(),
        Severity::Warning => Style::new().yellow().bold(),
        Severity::Note => Style::new().cyan().bold(),
    }
}

impl Page<'_> {
    fn paint(&self, text: &str, style: Style) -> String {
        if self.look.has_color { text.style(style).to_string() } else { text.to_owned() }
    }

    fn line(&mut self, line: &str) {
        self.out.extend([line, "\n"]);
    }

    fn wrapped(&mut self, first: &str, later: &str, text: &str) {
        let options = textwrap::Options::new(self.look.width)
            .initial_indent(first)
            .subsequent_indent(later)
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        self.line(&textwrap::fill(&printable(text), options));
    }

    /// `name` in the margin, which is blank if `name` is.
    fn margin(&self, name: &str) -> String {
        let name = if name.is_empty() { String::new() } else { format!("{name}:") };
        self.paint(&format!("  {name:<7}"), Style::new().bold())
    }

    fn field(&mut self, name: &str, text: &str) {
        if !text.is_empty() {
            self.wrapped(&self.margin(name), MARGIN, text);
        }
    }

    fn code(&mut self, lines: &[String]) {
        lines.iter().for_each(|line| {
            self.line(&format!("{MARGIN}     {}", self.paint(&printable(line), Style::new().green())))
        });
    }

    fn heading(&mut self, finding: &Finding, text: &str) {
        let tag = self.paint(&format!("{}[{}]", finding.severity.name(), finding.rule), style(finding.severity));
        self.line(&format!("{tag}: {}", self.paint(&printable(text), Style::new().bold())));
    }

    fn titled(&self, (plan, _): Entry<'_>, text: &str) -> String {
        if self.names_plans { format!("{text}, in {}", plan.path) } else { text.to_owned() }
    }

    fn group(&mut self, group: &[Entry<'_>]) {
        let finding = group[0].1;
        self.heading(finding, &finding.words.summary);
        let is_note = finding.severity == Severity::Note;
        let source = excerpt::of_source(&finding.spans, self.places, self.look.has_color).filter(|_| !is_note);
        if !is_note {
            self.out += &source.clone().unwrap_or_else(|| excerpt::of_plan(finding, self.look.has_color));
        }
        self.line(&format!("  {}", printable(&self.titled(group[0], &finding.address))));
        match (&source, finding.spans.first()) {
            (Some(_), _) => self.field(
                "also",
                &listed(excerpt::unmarked(finding).map(|change| {
                    text::shortened(&format!("{} = {} -> {}", change.path, change.before, change.after), 100)
                        .into_owned()
                })),
            ),
            (None, Some(span)) => self.field("at", &format!("{}:{}", self.places.for_reader(&span.file), span.line)),
            (None, None) => {}
        }
        match &finding.waived {
            Some(waived) => {
                self.field(
                    "reason",
                    &format!("{} (waived by {}; {} without it)", waived.reason, waived.by, waived.severity.name()),
                );
                self.field("renew", waived.renewal.as_deref().unwrap_or_default());
                self.field("lost", &listed(&finding.stakes.data_lost));
            }
            None => self.explanation(finding),
        }
        self.field("covers", &finding.passes_too().unwrap_or_default());
        self.others(group);
        self.waivers(group);
        if !is_note {
            self.field("more", &format!("poolguard explain {}", finding.rule));
        }
        self.line("");
    }

    fn explanation(&mut self, finding: &Finding) {
        self.field("apply", &finding.words.effect);
        self.volumes(&finding.stakes.volumes);
        for (position, line) in finding.words.evidence.iter().enumerate() {
            self.field(if position == 0 { "why" } else { "" }, line);
        }
        for (position, step) in finding.words.fix.iter().enumerate() {
            let number = if finding.words.fix.len() > 1 { format!("{}. ", position + 1) } else { String::new() };
            let first = format!("{}{number}", self.margin(if position == 0 { "fix" } else { "" }));
            self.wrapped(&first, &format!("{MARGIN}{}", " ".repeat(number.len())), &step.text);
            self.code(&step.code());
        }
    }

    fn volumes(&mut self, volumes: &[VolumeRow]) {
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
            self.line(&format!("{}{}", self.margin(name), self.paint(cells.join("  ").trim_end(), style)));
        }
        if volumes.len() > MOST_ROWS {
            self.field("", &format!("and {} more; --format json has them all", volumes.len() - MOST_ROWS));
        }
    }

    fn others(&mut self, group: &[Entry<'_>]) {
        let others = &group[1..];
        if others.is_empty() {
            return;
        }
        self.field("same", &format!("The same cause hits {}:", counted(others.len(), "more pool")));
        for entry in others.iter().take(MOST_ROWS) {
            let change = entry
                .1
                .words
                .marks
                .first()
                .filter(|mark| mark.shown != group[0].1.words.marks[0].shown)
                .map(|mark| format!(" ({})", text::shortened(&mark.shown, 60)));
            self.line(&format!(
                "{MARGIN}{}{}",
                printable(&self.titled(*entry, &entry.1.address)),
                printable(&change.unwrap_or_default())
            ));
        }
        if others.len() > MOST_ROWS {
            self.field("", &format!("and {} more; --format json has each with its waiver", others.len() - MOST_ROWS));
        }
    }

    fn waivers(&mut self, group: &[Entry<'_>]) {
        // A warning that blocks nothing is no reason to paste anything.
        let needs_one = |finding: &&Finding| finding.is_blocking || finding.severity == Severity::Error;
        let most = if group.len() > MOST_ROWS + 1 { 1 } else { group.len() };
        let findings: Vec<&Finding> = group.iter().map(|(_, finding)| *finding).filter(needs_one).take(most).collect();
        if let Some(first) = findings.first() {
            self.field(
                "waive",
                &format!("If this is meant, add to {} (or pass --waive {}=REASON):", CONFIG_FILE, first.fingerprint),
            );
            findings.iter().for_each(|finding| self.code(&finding.waiver));
        }
    }

    fn rehearsal(&mut self, plan: &PlanReport) {
        let RehearsalReport { hit, line, note, .. } = &plan.rehearsal;
        let of_plan = if self.names_plans { format!("{}: ", plan.path) } else { String::new() };
        line.iter().for_each(|line| self.wrapped("", "", &format!("{of_plan}{line}")));
        let shown: Vec<_> = hit.iter().take(MOST_ROWS).map(|row| (printable(&row.workload), &row.fate)).collect();
        let width = shown.iter().map(|(workload, _)| workload.chars().count()).max().unwrap_or(0);
        shown.iter().for_each(|(workload, fate)| self.line(&format!("  {workload:<width$}  {fate}")));
        if hit.len() > MOST_ROWS {
            self.line(&format!("  and {} more; --format json has them all", hit.len() - MOST_ROWS));
        }
        note.iter().for_each(|note| self.wrapped("", "", &format!("{of_plan}note: {note}")));
    }

    fn closing(&mut self, report: &Report) {
        if self.names_plans {
            for plan in &report.plans {
                let counts = format!(
                    "{}, {}",
                    counted(plan.pools_checked, "node pool"),
                    counted(plan.resource_changes, "resource change")
                );
                self.line(&format!("read {}: {counts}", printable(&plan.path)));
            }
        }
        report.evidence.iter().for_each(|evidence| self.wrapped("", "", evidence));
        for entry in &report.let_through {
            self.wrapped("", "", &entry.sentence(&self.places.for_reader(&entry.file)));
        }
        let color = match report.verdict() {
            Verdict::Pass if report.is_clean() => Style::new().green().bold(),
            Verdict::Pass => style(Severity::Warning),
            _ => style(Severity::Error),
        };
        if !report.plans.is_empty() {
            self.line(&format!("{} {}", self.paint(&format!("{}.", report.tally()), color), report.scope()));
        }
        if !report.failures.is_empty() {
            let subjects = listed(report.failures.iter().map(|failure| &failure.subject).collect::<BTreeSet<_>>());
            self.line(&self.paint(&printable(&format!("This is no pass: the check failed on {subjects}.")), color));
        }
    }
}
