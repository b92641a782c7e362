//! The report for a terminal or a CI log.

use std::collections::BTreeSet;

use owo_colors::{OwoColorize, Style};

use super::groups::{self, Group, MOST_POOLS, PlanFinding};
use super::{Failure, Places, PlanReport, Report, Verdict, excerpt};
use crate::findings::Severity;
use crate::findings::{ChangedAttribute, Finding, RehearsalReport, Remedy, VolumeRow};
use crate::util::grouping::distinct;
use crate::util::input::CONFIG_FILE;
use crate::util::text::{self, counted, listed, printable};

/// Findings shown in full, and rows of any list. JSON has the rest.
const MOST_IN_FULL: usize = 25;
const MOST_ROWS: usize = 10;
const MARGIN: &str = "         ";

#[derive(Clone, Copy)]
pub struct TerminalStyle {
    pub has_color: bool,
    pub width: usize,
}

impl TerminalStyle {
    pub const PLAIN: TerminalStyle = TerminalStyle { has_color: false, width: 100 };
}

struct Page<'r> {
    out: String,
    look: TerminalStyle,
    places: &'r Places,
    names_plans: bool,
}

pub fn render(report: &Report, look: TerminalStyle) -> String {
    let mut page = Page {
        out: String::new(),
        look,
        places: &report.places,
        names_plans: report.plans.len() + report.failures.len() > 1,
    };
    let groups = groups::of(report.worst_first());
    let (full, rest) = groups.split_at(groups.len().min(MOST_IN_FULL));
    full.iter().for_each(|group| page.group(group));
    for group in rest.iter().take(10 * MOST_ROWS) {
        page.heading(&group.whole, &page.titled(group.entries[0], &group.whole.one_line()));
    }
    if !rest.is_empty() {
        page.line("The report is cut short here; --format json has every finding in full.\n");
    }
    report.plans.iter().for_each(|plan| page.rehearsal(plan));
    page.closing(report);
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
        match excerpt::of_source(std::slice::from_ref(span), places, look.has_color) {
            Some(frame) => page.out += &frame,
            None => page.field("at", &format!("{}:{}", places.for_reader(&span.file), span.line)),
        }
    }
    // Not wrapped: it ends in a command to paste.
    failure.help.iter().for_each(|help| page.line(&format!("  help: {}", printable(help))));
    text::without_commands(&page.out)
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
        let name = if name.is_empty() { String::new() } else { format!("{name}: ") };
        self.paint(&format!("  {name:<7}"), Style::new().bold())
    }

    fn field(&mut self, name: &str, text: &str) {
        if !text.is_empty() {
            self.wrapped(&self.margin(name), MARGIN, text);
        }
    }

    fn fields(&mut self, name: &str, lines: &[String]) {
        for (position, line) in lines.iter().enumerate() {
            self.field(if position == 0 { name } else { "" }, line);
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

    fn titled(&self, (plan, _): PlanFinding<'_>, text: &str) -> String {
        if self.names_plans { format!("{text}, in {}", plan.path) } else { text.to_owned() }
    }

    fn group(&mut self, group: &Group<'_>) {
        let finding = &*group.whole;
        self.heading(finding, &finding.message.summary);
        let is_note = finding.severity == Severity::Note;
        let places = excerpt::places_to_show(finding);
        let source = excerpt::of_source(&places, self.places, self.look.has_color).filter(|_| !is_note);
        if !is_note {
            self.out += &source.clone().unwrap_or_else(|| excerpt::of_plan(finding, self.look.has_color));
        }
        self.addresses(&group.entries);
        match (&source, places.first()) {
            (Some(_), _) => {
                let change = |change: &ChangedAttribute| {
                    format!("{} = {}", text::shortened(&change.path, 120), change.within(80))
                };
                self.field("also", &listed(excerpt::unmarked(finding).map(change)));
            }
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
                self.field("bounds", waived.unbounded.as_deref().unwrap_or_default());
                self.field("lost", &listed(&finding.at_risk.data_lost));
            }
            None => self.explanation(finding),
        }
        self.field("covers", &finding.passes_too().unwrap_or_default());
        self.patch(group);
        self.waivers(group);
        if !is_note {
            self.field("more", &format!("poolguard explain {}", finding.rule));
        }
        self.line("");
    }

    fn explanation(&mut self, finding: &Finding) {
        self.fields("cause", &finding.message.cause);
        self.field("apply", &finding.message.effect);
        self.volumes(&finding.at_risk.volumes);
        self.fields("why", &finding.message.evidence);
        self.steps("fix", &finding.message.fix);
    }

    fn steps(&mut self, name: &str, steps: &[Remedy]) {
        for (position, step) in steps.iter().enumerate() {
            let number = if steps.len() > 1 { format!("{}. ", position + 1) } else { String::new() };
            let first = format!("{}{number}", self.margin(if position == 0 { name } else { "" }));
            self.wrapped(&first, &format!("{MARGIN}{}", " ".repeat(number.len())), &step.text);
            self.code(&step.code());
        }
    }

    fn patch(&mut self, group: &Group<'_>) {
        let Some(offer) = group.whole.offer() else { return };
        self.field(
            "patch",
            &format!("This {}. To apply it, run the same command with fix --write in the place of check.", offer.does),
        );
        for line in groups::diff_lines(&self.places.diff(&group.diff())) {
            let style = match line.chars().next() {
                Some('+') => Style::new().green(),
                Some('-') => Style::new().red(),
                _ => Style::new(),
            };
            self.line(format!("{MARGIN}{}", self.paint(&printable(&line), style)).trim_end());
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

    fn addresses(&mut self, entries: &[PlanFinding<'_>]) {
        for entry in entries.iter().take(MOST_POOLS) {
            self.line(&format!("  {}", printable(&self.titled(*entry, &entry.1.address))));
        }
        if entries.len() > MOST_POOLS {
            self.line(&format!("  and {} more; --format json has each with its own steps", entries.len() - MOST_POOLS));
        }
    }

    fn waivers(&mut self, Group { whole, entries }: &Group<'_>) {
        // A warning that blocks nothing is no reason to paste anything.
        if whole.is_blocking || whole.severity == Severity::Error {
            let flag = if entries.len() == 1 { &whole.fingerprint } else { "CHANGE" };
            self.field("waive", &format!("If this is meant, add to {CONFIG_FILE} (or pass --waive {flag}=REASON):"));
            self.code(&whole.waiver);
        }
    }

    fn rehearsal(&mut self, plan: &PlanReport) {
        let RehearsalReport { affected, line, note, .. } = &plan.rehearsal;
        let of_plan = if self.names_plans { format!("{}: ", plan.path) } else { String::new() };
        line.iter().for_each(|line| self.wrapped("", "", &format!("{of_plan}{line}")));
        let shown: Vec<_> = affected.iter().take(MOST_ROWS).map(|row| (printable(&row.workload), &row.fate)).collect();
        let width = shown.iter().map(|(workload, _)| workload.chars().count()).max().unwrap_or(0);
        shown.iter().for_each(|(workload, fate)| self.line(&format!("  {workload:<width$}  {fate}")));
        if affected.len() > MOST_ROWS {
            self.line(&format!("  and {} more; --format json has them all", affected.len() - MOST_ROWS));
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
