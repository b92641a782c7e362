//! Places in the user's files, each with as much of its line as is safe to show.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A longer line is generated data, which may hold anything.
pub const LONGEST_SHOWN: usize = 400;

/// A place in a `.tf` or configuration file.
#[derive(Clone, Debug)]
pub struct Span {
    /// Absolute, with links resolved.
    pub file: PathBuf,
    pub line: usize,
    /// Counted in characters from 1; the end is exclusive.
    pub columns: (usize, usize),
    /// None if nothing of the line may be shown.
    pub excerpt: Option<Excerpt>,
    pub label: String,
    /// Whether the file belongs to an installed module, and so not to the user's repository.
    pub is_installed: bool,
}

impl Span {
    /// The label of a module's argument that only hands a value on.
    pub const PASSED_ON: &str = "passed to the module here";

    pub fn overlaps(&self, other: &Span) -> bool {
        (&self.file, self.line) == (&other.file, other.line)
            && self.columns.0 < other.columns.1
            && other.columns.0 < self.columns.1
    }

    pub fn is_at(&self, other: &Span) -> bool {
        (&self.file, self.line, self.columns) == (&other.file, other.line, other.columns)
    }
}

/// The place in the user's own files that supplies a value.
#[derive(Clone, Debug)]
pub struct Origin {
    pub span: Span,
    /// What the user calls the value there. None where that is the resource's own argument.
    pub name: Option<String>,
    /// The variable or local that chooses this value among others, and may be what was edited.
    pub selector: Option<String>,
}

/// A line, with None for each character that is left out.
#[derive(Clone, Debug, Default)]
pub struct Excerpt(Vec<Option<char>>);

impl Excerpt {
    /// Adds what another excerpt of the same line shows.
    pub fn add(&mut self, other: &Excerpt) {
        self.0.resize(self.0.len().max(other.0.len()), None);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = own.or(*other));
    }
}

/// Three dots start each gap, and blanks fill it so that the columns hold.
impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut gap = 0;
        let shown = |c: &Option<char>| {
            gap = if c.is_some() { 0 } else { gap + 1 };
            c.unwrap_or(if gap <= "...".len() { '.' } else { ' ' })
        };
        f.write_str(self.0.iter().map(shown).collect::<String>().trim_end())
    }
}

pub struct Lines {
    file: PathBuf,
    text: String,
    starts: Vec<usize>,
}

impl Lines {
    pub fn new(path: &Path, text: String) -> Lines {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect();
        Lines { file: std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()), text, starts }
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The part of `range` that is on its first line.
    pub fn span(&self, range: Range<usize>, label: &str) -> Span {
        self.span_shown_until(range.clone(), range.end, label)
    }

    /// Like [`Lines::span`], but from the offset `end` on the line is shown only if it spells out no value.
    pub fn span_shown_until(&self, range: Range<usize>, end: usize, label: &str) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        let line = self.starts.partition_point(|line_start| *line_start <= start);
        let line_start = self.starts[line - 1];
        let text = self.text[line_start..self.starts.get(line).copied().unwrap_or(self.text.len())].trim_end();
        let within = |offset: usize| text.floor_char_boundary(offset.max(start) - line_start);
        let column = |offset: usize| text[..within(offset)].chars().count() + 1;
        Span {
            file: self.file.clone(),
            line,
            columns: (column(start), column(range.end)),
            excerpt: (text.len() <= LONGEST_SHOWN).then(|| excerpt(text, within(start)..within(end))),
            label: label.to_owned(),
            is_installed: false,
        }
    }
}

fn excerpt(line: &str, shown: Range<usize>) -> Excerpt {
    let around = |part: &str| {
        let hidden_from = if spells_no_value(part) { part.len() } else { part.len() - part.trim_start().len() };
        part.char_indices().map(|(offset, c)| (offset < hidden_from).then_some(c)).collect::<Vec<_>>()
    };
    let own = line[shown.clone()].chars().map(Some).collect();
    Excerpt([around(&line[..shown.start]), own, around(&line[shown.end..])].concat())
}

/// Whether `code` is only names and punctuation, with no string, number or comment.
pub fn spells_no_value(code: &str) -> bool {
    let mut words = code.split(|c: char| c.is_whitespace() || "={}[](),.:?".contains(c));
    words.all(|word| {
        !word.starts_with(|c: char| c.is_ascii_digit() || c == '-')
            && word.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(line: &str, part: &str) -> Excerpt {
        let start = line.find(part).unwrap();
        Lines::new(Path::new("x"), line.to_owned()).span(start..start + part.len(), "").excerpt.unwrap()
    }

    #[test]
    fn the_rest_of_a_line_is_shown_only_where_it_spells_out_nothing() {
        assert_eq!(shown("  a = { b = 1 }", "b = 1").to_string(), "  a = { b = 1 }");
        assert_eq!(shown("  a = 37, b = 1 # pw", "b = 1").to_string(), "  ...     b = 1 ...");
        let mut both = shown(r#"a = "x", p = "y", b = "z""#, r#"a = "x""#);
        both.add(&shown(r#"a = "x", p = "y", b = "z""#, r#"b = "z""#));
        assert_eq!(both.to_string(), r#"a = "x"...        b = "z""#);
    }
}
