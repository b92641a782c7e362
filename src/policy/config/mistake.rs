//! A mistake in a configuration file or a profile, with its place and a suggestion.

use std::path::Path;

use crate::util::span::{Lines, Span};
use crate::util::text;

#[derive(Clone, Debug)]
pub struct Mistake {
    pub file: String,
    pub message: String,
    pub span: Option<Box<Span>>,
    pub suggestion: Option<String>,
}

impl Mistake {
    pub(super) fn new(path: &Path, source: &str, message: &str, range: Option<std::ops::Range<usize>>) -> Mistake {
        Mistake {
            file: path.display().to_string(),
            // The toml crate enforces this limit, but does not name it.
            message: if message.contains("recursion") {
                "it is over the nesting limit of 80 levels"
            } else {
                message.trim()
            }
            .to_owned(),
            span: range.map(|range| Box::new(place(path, source, range))),
            suggestion: suggestion(message),
        }
    }
}

/// serde words these as "unknown field `typed`, expected one of `a`, `b`".
fn suggestion(message: &str) -> Option<String> {
    if message.contains("map, expected a sequence") {
        return Some("a list of tables takes double brackets, as in [[waiver]]".to_owned());
    }
    let names = message.strip_prefix("unknown field").or_else(|| message.strip_prefix("unknown variant"))?;
    let mut names = names.split('`').skip(1).step_by(2);
    text::closest(names.next()?, names).map(|meant| format!("did you mean `{meant}`?"))
}

/// A file that is no TOML is some other file, and may hold anything.
fn place(path: &Path, source: &str, range: std::ops::Range<usize>) -> Span {
    let span = Lines::new(path, source.to_owned()).span(range, "here");
    Span { excerpt: span.excerpt.filter(|_| source.parse::<toml::Table>().is_ok()), ..span }
}
