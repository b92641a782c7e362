//! Lays text out for a terminal: wrapped, with a margin, and perhaps in colour.

use owo_colors::{OwoColorize, Style};

use super::Places;
use super::groups::{MOST_POOLS, PlanFinding};
use crate::findings::{Finding, Remedy, Severity};
use crate::util::text::printable;

pub(super) const MARGIN: &str = "         ";

#[derive(Clone, Copy)]
pub struct TerminalStyle {
    pub has_color: bool,
    pub is_terminal: bool,
    pub width: usize,
}

impl TerminalStyle {
    pub const PLAIN: TerminalStyle = TerminalStyle { has_color: false, is_terminal: false, width: 100 };
}

pub(super) struct Page<'r> {
    pub out: String,
    pub look: TerminalStyle,
    pub places: &'r Places,
    pub names_plans: bool,
}

pub(super) fn style(severity: Severity) -> Style {
    match severity {
        Severity::Error => Style::new().red().bold(),
        Severity::Warning => Style::new().yellow().bold(),
        Severity::Note => Style::new().cyan().bold(),
    }
}

/// It breaks only at spaces, so that a name or a path stays whole.
pub(super) fn fill(text: &str, width: usize, first: &str, later: &str) -> String {
    let options = textwrap::Options::new(width)
        .initial_indent(first)
        .subsequent_indent(later)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::fill(&printable(text), options)
}

impl Page<'_> {
    pub fn paint(&self, text: &str, style: Style) -> String {
        if self.look.has_color && !text.is_empty() { text.style(style).to_string() } else { text.to_owned() }
    }

    pub fn line(&mut self, line: &str) {
        self.out.extend([line, "\n"]);
    }

    pub fn wrapped(&mut self, first: &str, later: &str, text: &str) {
        self.line(&self.fill(first, later, text));
    }

    fn fill(&self, first: &str, later: &str, text: &str) -> String {
        fill(text, self.look.width, first, later)
    }

    /// `name` in the margin, which is blank if `name` is.
    pub fn margin(&self, name: &str) -> String {
        let name = if name.is_empty() { String::new() } else { format!("{name}: ") };
        self.paint(&format!("  {name:<7}"), Style::new().bold())
    }

    pub fn field(&mut self, name: &str, text: &str) {
        if !text.is_empty() {
            self.wrapped(&self.margin(name), MARGIN, text);
        }
    }

    pub fn fields(&mut self, name: &str, lines: &[String]) {
        for (position, line) in lines.iter().enumerate() {
            self.field(if position == 0 { name } else { "" }, line);
        }
    }

    pub fn code(&mut self, lines: &[String]) {
        lines.iter().for_each(|line| {
            self.line(&format!("{MARGIN}     {}", self.paint(&printable(line), Style::new().green())))
        });
    }

    pub fn heading(&mut self, finding: &Finding, text: &str) {
        let tag = format!("{}[{}]", finding.severity.name(), finding.rule);
        self.tagged(finding.severity, &tag, text);
    }

    pub fn tagged(&mut self, severity: Severity, tag: &str, text: &str) {
        for (position, line) in self.fill("", "  ", &format!("{tag}: {text}")).lines().enumerate() {
            let (start, rest) = line.split_at(if position == 0 { tag.len() } else { 0 });
            self.line(&format!("{}{}", self.paint(start, style(severity)), self.paint(rest, Style::new().bold())));
        }
    }

    /// A command is never broken, so that it can be pasted. It gets a line of its own where it does not fit.
    pub fn text_and_command(&mut self, first: &str, later: &str, text: &str, command: &str) {
        let (text, command) = (self.fill(first, later, text), printable(command));
        let used = text.lines().last().map_or(0, textwrap::core::display_width);
        let gap =
            if used + 1 + command.chars().count() <= self.look.width { " ".to_owned() } else { format!("\n{later}  ") };
        self.line(&format!("{text}{gap}{}", self.paint(&command, Style::new().green())));
    }

    pub fn titled(&self, (plan, _): PlanFinding<'_>, text: &str) -> String {
        if self.names_plans { format!("{text}, in {}", plan.path) } else { text.to_owned() }
    }

    pub fn steps(&mut self, name: &str, steps: &[Remedy]) {
        for (position, step) in steps.iter().enumerate() {
            let number = if steps.len() > 1 { format!("{}. ", position + 1) } else { String::new() };
            let first = format!("{}{number}", self.margin(if position == 0 { name } else { "" }));
            self.wrapped(&first, &format!("{MARGIN}{}", " ".repeat(number.len())), &step.text);
            self.code(&step.code());
        }
    }

    pub fn addresses(&mut self, entries: &[PlanFinding<'_>]) {
        for entry in entries.iter().take(MOST_POOLS) {
            self.line(&format!("  {}", printable(&self.titled(*entry, &entry.1.address))));
        }
        if entries.len() > MOST_POOLS {
            self.line(&format!("  and {} more; --format json has each with its own steps", entries.len() - MOST_POOLS));
        }
    }
}
