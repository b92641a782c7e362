//! The annotated lines of the terminal report, drawn by miette.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, NamedSource, SourceCode, ThemeStyles};

use super::{Places, TerminalStyle, page};
use crate::findings::{ChangedAttribute, Finding};
use crate::util::span::Excerpt;
use crate::util::span::Span;
use crate::util::text::{self, printable, shortened};

/// Stands for each line that is left out. Printable text cannot hold it.
const GAP: &str = "\0";
pub const MOST_DIFF_LINES: usize = 12;
pub const MOST_CAUSES: usize = 2;
const LONGEST_VALUE: usize = 160;
/// The frame's columns beside the line number, and the arrow before a label.
const GUTTER: usize = 8;
const NARROWEST_LABEL: usize = 20;

#[derive(Debug, thiserror::Error)]
#[error("")]
struct Frame {
    source_code: NamedSource<String>,
    labels: Vec<LabeledSpan>,
}

impl Diagnostic for Frame {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.source_code)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

/// A label on some columns of a line, both counted from 1.
struct LineLabel<'a> {
    line: usize,
    columns: (usize, usize),
    text: &'a str,
}

/// The edits first. With one of those known, the way from there to the resource is only noise.
pub fn places_to_show(finding: &Finding) -> Vec<Span> {
    let mut places: Vec<Span> = finding.origins.iter().map(|origin| origin.span.clone()).collect();
    let has_origin = !places.is_empty();
    let is_noise = |span: &Span| has_origin && (span.is_installed || span.label == Span::PASSED_ON);
    for span in finding.spans.iter().filter(|span| !is_noise(span)) {
        match places.iter_mut().find(|place| place.overlaps(span)) {
            Some(place) => *place = span.clone(),
            None => places.push(span.clone()),
        }
    }
    places.sort_by_key(|span| span.is_installed);
    places
}

/// The lines that were edited, or else the one that the finding points at.
pub fn causing_places(finding: &Finding) -> Vec<Span> {
    let mut places = places_to_show(finding);
    let is_origin = |place: &Span| finding.origins.iter().any(|origin| origin.span.overlaps(place));
    places.sort_by_key(|place| !is_origin(place));
    places.truncate(places.iter().filter(|place| is_origin(place)).count().clamp(1, MOST_CAUSES));
    places
}

/// The user's own lines, one frame for each file. None if any of them must stay hidden.
pub fn of_source(spans: &[Span], places: &Places, look: TerminalStyle) -> Option<String> {
    let mut seen = HashSet::new();
    let files: Vec<&PathBuf> = spans.iter().map(|span| &span.file).filter(|file| seen.insert(*file)).collect();
    let frame = |file: &&PathBuf| {
        let own = || spans.iter().filter(|span| span.file == **file);
        let mut excerpts: BTreeMap<usize, Excerpt> = BTreeMap::new();
        for span in own() {
            excerpts.entry(span.line).or_default().add(span.excerpt.as_ref()?);
        }
        let lines = excerpts.into_iter().map(|(line, excerpt)| (line, excerpt.to_string())).collect();
        let labels: Vec<LineLabel<'_>> =
            own().map(|span| LineLabel { line: span.line, columns: span.columns, text: &span.label }).collect();
        Some(draw(&places.for_reader(file), &lines, &labels, look))
    };
    files.iter().map(frame).collect::<Option<String>>().filter(|frames| !frames.is_empty())
}

/// The resource's diff in Terraform's style: the marked attributes, then the other changes.
pub fn diff_lines(finding: &Finding, most: usize) -> Vec<(String, Option<&str>)> {
    let whole = finding.message.highlights.iter().find(|mark| mark.path.0.is_empty());
    let mut lines = vec![(finding.headline.clone(), whole.map(|mark| mark.label.as_str()))];
    let highlights = finding.message.highlights.iter().filter(|mark| !mark.path.0.is_empty());
    let marked = highlights.map(|mark| {
        (
            if mark.is_change() { "~" } else { " " },
            mark.name(),
            mark.shown.within(LONGEST_VALUE),
            Some(mark.label.as_str()),
        )
    });
    let others = unmarked(finding).map(|change| ("~", change.path.clone(), change.within(LONGEST_VALUE), None));
    let mut rows = marked.chain(others);
    lines.extend(
        rows.by_ref()
            .take(most)
            .map(|(sign, path, shown, label)| (format!("    {sign} {} = {shown}", shortened(&path, 120)), label)),
    );
    let rest = rows.count();
    lines.extend((rest > 0).then(|| (format!("      # and {}", text::counted(rest, "more change")), None)));
    lines
}

pub fn unmarked(finding: &Finding) -> impl Iterator<Item = &ChangedAttribute> {
    let marked: HashSet<String> = finding.message.highlights.iter().map(|mark| mark.name()).collect();
    let is_marked = move |path: &str| {
        marked.contains(path) || path.match_indices(['.', '[']).any(|(end, _)| marked.contains(&path[..end]))
    };
    finding.changes.iter().filter(move |change| !is_marked(&change.path))
}

pub fn of_plan(finding: &Finding, look: TerminalStyle, most: usize) -> String {
    let rows: Vec<(String, Option<&str>)> =
        diff_lines(finding, most).into_iter().map(|(line, label)| (printable(&line).into_owned(), label)).collect();
    let mut labels = Vec::new();
    for (position, (line, label)) in rows.iter().enumerate() {
        let start = if position == 0 { 1 } else { "    ~ ".len() + 1 };
        labels.extend(label.map(|text| LineLabel {
            line: position + 1,
            columns: (start, line.chars().count() + 1),
            text,
        }));
    }
    let lines = rows.iter().enumerate().map(|(position, (line, _))| (position + 1, line.clone())).collect();
    draw("plan diff", &lines, &labels, look)
}

/// A label starts under the middle of its columns, so it wraps in what is left of the line.
/// In a log it stays whole, so that it can be searched for.
fn wrapped(label: &LineLabel<'_>, look: TerminalStyle) -> String {
    let start = GUTTER + label.line.to_string().len() + usize::midpoint(label.columns.0, label.columns.1);
    let room = look.width.checked_sub(start).filter(|room| look.is_terminal && *room >= NARROWEST_LABEL);
    page::fill(label.text, room.unwrap_or(usize::MAX), "", "")
}

/// miette numbers lines by counting them, so the others are filled in and their rows dropped.
fn draw(name: &str, lines: &BTreeMap<usize, String>, labels: &[LineLabel<'_>], look: TerminalStyle) -> String {
    let last = lines.keys().next_back().copied().unwrap_or(0);
    let mut source = String::new();
    let mut spans = Vec::new();
    for number in 1..=last {
        // One character for one, so that the columns hold.
        let line: String = lines.get(&number).map_or(GAP.to_owned(), |line| {
            line.chars().map(|c| if text::is_unprintable(c) { ' ' } else { c }).collect()
        });
        let offset =
            |column: usize| source.len() + line.char_indices().nth(column - 1).map_or(line.len(), |(offset, _)| offset);
        for (position, label) in labels.iter().enumerate().filter(|(_, label)| label.line == number) {
            let (text, range) = (Some(wrapped(label, look)), offset(label.columns.0)..offset(label.columns.1));
            spans.push(if position == 0 {
                LabeledSpan::new_primary_with_span(text, range)
            } else {
                LabeledSpan::new_with_span(text, range)
            });
        }
        source.extend([&line, "\n"]);
    }
    let styles = if look.has_color { ThemeStyles::ansi() } else { ThemeStyles::none() };
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme { styles, ..GraphicalTheme::unicode_nocolor() })
        .with_context_lines(last);
    let mut drawn = String::new();
    _ = handler
        .render_report(&mut drawn, &Frame { source_code: NamedSource::new(printable(name), source), labels: spans });
    drawn
        .lines()
        .skip_while(|row| !row.contains('╭'))
        .filter(|row| !row.contains(GAP))
        .flat_map(|row| [row.trim_end(), "\n"])
        .collect()
}
