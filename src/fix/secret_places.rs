//! Where the user's files spell out a secret or a script.

use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, FuncCall, ObjectKey, ObjectValue};
use hcl_edit::structure::{Attribute, Block};
use hcl_edit::template::HeredocTemplate;
use hcl_edit::visit::{self, Visit};
use hcl_edit::{Decorated, Formatted, Number, Spanned};

use crate::terraform::hcl::{File, TracePlace, Traced, TracedValue};
use crate::terraform::plan::{Path, Resource, Secrets, Step, Value, is_secret_name};

/// Their first argument names a file, and is not its content.
const FILE_READERS: &[&str] = &["file", "filebase64", "templatefile"];

/// How a script and a cloud-init file start, in plain text and in base64.
const SCRIPT_STARTS: &[&str] = &["#!", "#cloud-config", "IyE", "I2Nsb3VkLWNvbmZpZ"];

/// A place whose value goes into a secret.
pub struct SecretPlace {
    pub place: TracePlace,
    /// The value, if it is a known string or number.
    pub text: Option<String>,
}

/// Follows secret values back to the places where they are written.
#[derive(Default)]
pub struct SecretPlaces(pub Vec<SecretPlace>);

impl SecretPlaces {
    /// Adds the settings whose values the plan hides.
    pub fn add_hidden(&mut self, settings: &Traced, resource: &Resource) {
        [&resource.before, &resource.after].into_iter().for_each(|side| self.add_hidden_in(settings, side));
    }

    fn add_hidden_in(&mut self, written: &Traced, planned: &Value) {
        match (&written.shape, planned) {
            _ if !planned.holds_sensitive() => {}
            (TracedValue::Map(map), Value::Map(_)) => {
                map.iter().for_each(|(key, part)| self.add_hidden_in(&written.part(part), planned.at(&Path::key(key))));
            }
            (TracedValue::List(items), Value::List(parts)) if items.len() == parts.len() => {
                (0..items.len()).for_each(|index| self.add_hidden_in(&written.get(&Step::Index(index)), &parts[index]));
            }
            _ => self.add(written),
        }
    }

    /// Adds the settings that are named like a secret or a script, at any depth.
    pub fn add_named(&mut self, settings: &Traced) {
        if let TracedValue::Map(map) = &settings.shape {
            map.iter().filter(|(key, _)| is_secret_name(key)).for_each(|(_, part)| self.add(&settings.part(part)));
        }
        settings.children().for_each(|part| self.add_named(part));
    }

    /// Adds all that a secret value is made from.
    pub fn add(&mut self, value: &Traced) {
        let is_spelt = |place: &&TracePlace| {
            place.is_whole && place.value.is_some() && place.expression().is_none_or(|value| spells_something(&value))
        };
        let spelt = value.trail.iter().filter(is_spelt);
        self.0.extend(spelt.map(|place| SecretPlace { place: place.clone(), text: value.text() }));
        value.children().chain(value.operands.iter()).for_each(|part| self.add(part));
    }
}

fn spells_something(expression: &Expression) -> bool {
    let mut spelling = Spelling(false);
    spelling.visit_expr(expression);
    spelling.0
}

/// Whether an expression has a string or a number of its own.
struct Spelling(bool);

impl Visit for Spelling {
    fn visit_string(&mut self, text: &Decorated<String>) {
        self.0 |= !text.is_empty();
    }

    fn visit_literal(&mut self, _: &Spanned<String>) {
        self.0 = true;
    }

    fn visit_number(&mut self, _: &Formatted<Number>) {
        self.0 = true;
    }

    fn visit_traversal_operator(&mut self, _: &hcl_edit::expr::TraversalOperator) {}

    fn visit_func_call(&mut self, call: &FuncCall) {
        let reads_file = FILE_READERS.contains(&call.name.name.as_str());
        call.args.iter().skip(usize::from(reads_file)).for_each(|argument| self.visit_expr(argument));
    }
}

/// The parts of a file that are secret by their own looks.
pub struct SecretLooks<'s> {
    secrets: &'s Secrets,
    pub ranges: Vec<Range<usize>>,
}

impl<'s> SecretLooks<'s> {
    pub fn of(file: &File, secrets: &'s Secrets) -> SecretLooks<'s> {
        let mut looks = SecretLooks { secrets, ranges: Vec::new() };
        looks.visit_body(&file.body);
        looks
    }

    fn note_named(&mut self, name: &str, value: &Expression) {
        self.ranges.extend(value.span().filter(|_| is_secret_name(name) && spells_something(value)));
    }

    fn note_text(&mut self, text: &str, range: Option<Range<usize>>) {
        let is_script = text.contains('\n') || SCRIPT_STARTS.iter().any(|start| text.trim_start().starts_with(start));
        self.ranges.extend(range.filter(|_| is_script || self.secrets.have_line(text)));
    }
}

impl Visit for SecretLooks<'_> {
    fn visit_attr(&mut self, attribute: &Attribute) {
        self.note_named(&attribute.key, &attribute.value);
        visit::visit_attr(self, attribute);
    }

    fn visit_object_item(&mut self, key: &ObjectKey, value: &ObjectValue) {
        let name = key.as_ident().map(|name| name.as_str()).or_else(|| key.as_expr()?.as_str());
        self.note_named(name.unwrap_or_default(), value.expr());
        visit::visit_object_item(self, key, value);
    }

    /// No plan shows their commands and logins, so none can tell which are secret.
    fn visit_block(&mut self, block: &Block) {
        self.ranges.extend(block.span().filter(|_| block.has_ident("provisioner") || block.has_ident("connection")));
        visit::visit_block(self, block);
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        let marked = call.args.iter().filter(|_| call.name.name.as_str() == "sensitive");
        self.ranges.extend(marked.filter(|value| spells_something(value)).filter_map(|value| value.span()));
        visit::visit_func_call(self, call);
    }

    fn visit_heredoc_template(&mut self, heredoc: &HeredocTemplate) {
        self.ranges.extend(heredoc.span());
    }

    fn visit_string(&mut self, text: &Decorated<String>) {
        self.note_text(text, text.span());
    }

    fn visit_literal(&mut self, text: &Spanned<String>) {
        self.note_text(text, text.span());
    }
}
