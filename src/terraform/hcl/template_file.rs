//! The line of a script or a template that makes a value change.

use std::path::Path;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, FuncCall};
use hcl_edit::template::Element;

use super::expression::NameScope;
use super::file::FileOwner;
use super::traced::{PlaceRole, TracePlace, Traced};
use crate::terraform::plan::{Change, Value};
use crate::util::input;
use crate::util::span::{Lines, Span};
use crate::util::text::decoded;

/// The place of a call that reads one of the user's files.
pub fn read_by(call: &FuncCall, scope: &NameScope<'_>) -> Option<TracePlace> {
    let piece = |element: &Element| match element {
        Element::Literal(text) => Some(text.to_string()),
        Element::Interpolation(inner) => match scope.file.text()[inner.expr.span()?].trim() {
            "path.module" => Some(std::fs::canonicalize(&scope.module_instance.folder).ok()?.to_str()?.to_owned()),
            "path.root" => Some(".".to_owned()),
            _ => scope.value(&inner.expr).text(),
        },
        Element::Directive(_) => None,
    };
    let path = match call.args.get(0).filter(|_| scope.file.owner == FileOwner::User)? {
        Expression::StringTemplate(template) => template.iter().map(piece).collect::<Option<String>>()?,
        other => scope.value(other).text()?,
    };
    let path = scope.evaluation.sources.folder().join(path);
    Some(TracePlace {
        is_whole: false,
        ..TracePlace::new(scope.file, call.span()?, path.to_str()?, None, PlaceRole::FileRead)
    })
}

/// The first line of a file behind `value` that the new value has and the old one lacks. It may be part of a
/// script, so it is never shown.
pub fn edited_line(value: &Traced, change: &Change, label: &str) -> Option<Span> {
    let (before, after) = (plain_text(&change.before)?, plain_text(&change.after)?);
    let path = Path::new(&*file_read(value)?.name);
    let text = input::read_text(Some(path).filter(|path| path.is_file())?, input::SOURCE).ok()?;
    let has = |text: &str, line: &str| text.lines().any(|own| own.trim() == line.trim());
    let line = text.lines().find(|line| !line.trim().is_empty() && has(&after, line) && !has(&before, line))?;
    let start = line.as_ptr().addr() - text.as_ptr().addr();
    let range = start..start + line.len();
    Some(Span { excerpt: None, ..Lines::new(path, text).span(range, label) })
}

fn file_read(value: &Traced) -> Option<&TracePlace> {
    let own = value.trail.iter().find(|place| place.role == PlaceRole::FileRead);
    own.or_else(|| value.operands.iter().find_map(file_read))
}

fn plain_text(value: &Value) -> Option<String> {
    value.exposed_text().map(decoded)
}
