//! How much of an argument's line may be shown.

use std::collections::HashSet;
use std::ops::Range;

use hcl_edit::expr::{Array, Expression, Object};
use hcl_edit::visit::{self, Visit};
use hcl_edit::{Decorated, Formatted, Number, Span as _, Spanned};

use super::file::FileOwner;
use super::traced::TracePlace;
use crate::terraform::plan::{self, Resource, Secrets, Value};
use crate::util::span::{self, Lines, Span};

/// What the plan says of the text that a resource's source may hold.
pub struct ExcerptFilter<'a> {
    secrets: &'a Secrets,
    public: HashSet<String>,
}

impl<'a> ExcerptFilter<'a> {
    pub fn new(resource: &Resource, secrets: &'a Secrets) -> ExcerptFilter<'a> {
        ExcerptFilter { secrets, public: public_texts(resource) }
    }

    /// The span of `name = value`, which is at `range`. A value that may hold a secret is left out.
    pub fn argument(&self, lines: &Lines, range: Range<usize>, value: &Expression, label: &str) -> Span {
        let value_start = value.span().map_or(range.start, |value| value.start);
        self.assignment(lines, range, value_start, |text| fits_a_line(text) && self.may_show(value), label)
    }

    fn assignment(
        &self,
        lines: &Lines,
        range: Range<usize>,
        value_start: usize,
        may_show: impl Fn(&str) -> bool,
        label: &str,
    ) -> Span {
        let value_start = value_start.clamp(range.start, range.end);
        let (name, text) = (&lines.text()[range.start..value_start], &lines.text()[value_start..range.end]);
        let is_shown = !plan::is_secret_name(name) && may_show(text);
        let mut span = lines.span_shown_until(range.clone(), if is_shown { range.end } else { value_start }, label);
        span.excerpt.take_if(|_| self.secrets.occur_in(name));
        span
    }

    pub fn place(&self, place: &TracePlace, label: &str) -> Span {
        let lines = &place.file.lines;
        let span = match &place.value {
            Some(value) if plan::is_secret_name(&place.name) => {
                lines.span_shown_until(place.range.clone(), value.range.start, label)
            }
            Some(value) => {
                let may_show =
                    |text: &str| fits_a_line(text) && place.expression().is_some_and(|value| self.may_show(&value));
                self.assignment(lines, place.range.clone(), value.range.start, may_show, label)
            }
            None => {
                let header = lines.text()[place.range.clone()].split('{').next().unwrap_or_default().trim_end();
                lines.span(place.range.start..place.range.start + header.len(), label)
            }
        };
        Span { is_installed: place.file.owner == FileOwner::Installer, ..span }
    }

    fn may_show(&self, value: &Expression) -> bool {
        let mut literals = Literals::default();
        literals.visit_expr(value);
        // A collection may also feed attributes that the finding is not about.
        let is_harmless = |literal: &String| match literals.has_collection {
            true => self.public.contains(literal),
            false => !self.secrets.occur_in(literal),
        };
        literals.texts.iter().all(is_harmless)
    }
}

fn fits_a_line(text: &str) -> bool {
    text.len() <= span::LONGEST_SHOWN && !text.contains('\n') && !text.contains("/*")
}

/// The keys and values that a resource shows openly.
pub fn public_texts(resource: &Resource) -> HashSet<String> {
    let mut public = HashSet::new();
    [&resource.before, &resource.after].into_iter().for_each(|side| gather_public(side, &mut public));
    public
}

fn gather_public(value: &Value, public: &mut HashSet<String>) {
    match value {
        Value::Sensitive(_) => return,
        Value::Map(map) => public.extend(map.keys().cloned()),
        _ => public.extend(value.exposed_text()),
    }
    value.parts().for_each(|part| gather_public(part, public));
}

/// The strings and numbers that an expression spells out, with their escapes resolved.
#[derive(Default)]
struct Literals {
    texts: Vec<String>,
    has_collection: bool,
}

impl Visit for Literals {
    fn visit_string(&mut self, text: &Decorated<String>) {
        self.texts.push(text.value().clone());
    }

    fn visit_literal(&mut self, text: &Spanned<String>) {
        self.texts.push(text.value().clone());
    }

    fn visit_number(&mut self, number: &Formatted<Number>) {
        self.texts.push(number.value().to_string());
    }

    fn visit_array(&mut self, array: &Array) {
        self.has_collection = true;
        visit::visit_array(self, array);
    }

    fn visit_object(&mut self, object: &Object) {
        self.has_collection = true;
        visit::visit_object(self, object);
    }
}
