//! Which lines a diff may show. It shows them whole, so a line that may hold a secret ends the patch.

use std::collections::HashSet;
use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, FuncCall, ObjectKey, ObjectValue};
use hcl_edit::structure::{Attribute, Block};
use hcl_edit::template::HeredocTemplate;
use hcl_edit::visit::{self, Visit};
use hcl_edit::{Decorated, Formatted, Number, Spanned};

use super::PatchError;
use super::diff::CONTEXT;
use super::edit::{self, Edit};
use crate::terraform::hcl::{self, Evaluation, File, TracePlace, Traced, TracedValue};
use crate::terraform::plan::{Path, Resource, Secrets, Step, Value, is_secret_name};
use crate::util::span;
use crate::util::text;

/// Lines, without their indentation and ends.
pub type Showable = HashSet<String>;

/// Their first argument names a file, and is not its content.
const FILE_READERS: &[&str] = &["file", "filebase64", "templatefile"];

pub fn bare(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}

pub struct DiffRedactor<'a> {
    secrets: &'a Secrets,
    /// What the plan shows openly of the resource.
    public: HashSet<String>,
    /// Where the values that the plan hides are spelt out.
    hidden: Vec<TracePlace>,
}

impl<'a> DiffRedactor<'a> {
    pub fn new(resource: &Resource, settings: &Traced, secrets: &'a Secrets) -> DiffRedactor<'a> {
        let mut public = hcl::public_texts(resource);
        public.extend(resource.address.split(['.', '[', ']', '"']).map(str::to_owned));
        let mut hidden = Vec::new();
        [&resource.before, &resource.after].into_iter().for_each(|side| gather_hidden(settings, side, &mut hidden));
        DiffRedactor { secrets, public, hidden }
    }

    /// The lines that a diff of `edits` may show. `copied` is the part of a file that they repeat.
    pub fn showable(
        &self,
        evaluation: &Evaluation,
        edits: &[Edit],
        copied: Option<Range<usize>>,
    ) -> Result<Showable, PatchError> {
        let mut showable = Showable::new();
        for edit in edits {
            let file = &*evaluation.parsed(&edit.file).ok_or(PatchError::NoSource)?;
            let text = file.text();
            let mut secret = self.secret_ranges(file);
            let holds_secret = |secret: &[Range<usize>], range: &Range<usize>| {
                secret.iter().any(|secret| secret.start < range.end && range.start < secret.end)
            };
            let touched = edit.touched_lines();
            let new = edit::edited(&text[touched.clone()], touched.start, [edit]);
            let lines = || text[touched.clone()].lines().chain(new.lines());
            let shown = copied.iter().chain([&touched]);
            if shown.into_iter().any(|range| holds_secret(&secret, range))
                || !lines().all(|line| self.is_harmless(line))
            {
                return Err(PatchError::Secret);
            }
            showable.extend(lines().map(|line| bare(line).to_owned()));
            secret.extend(Hiding::of(file).documents);
            for range in lines_near(file, &touched) {
                let line = &text[range.clone()];
                if !holds_secret(&secret, &range) && self.is_harmless(line) && self.spells_only_public(line) {
                    showable.insert(bare(line).to_owned());
                }
            }
        }
        Ok(showable)
    }

    fn secret_ranges(&self, file: &File) -> Vec<Range<usize>> {
        let marked =
            self.hidden.iter().filter(|place| place.file.path() == file.path()).map(|place| place.range.clone());
        marked.chain(Hiding::of(file).named).collect()
    }

    fn is_harmless(&self, line: &str) -> bool {
        let line = line.trim_end_matches(['\r', '\n']);
        let remark =
            ["#", "//", "/*"].iter().filter_map(|start| line.find(start)).min().map_or("", |start| &line[start..]);
        // That also takes in the rest of a URL, where a login may stand before the host.
        let has_login = remark.split('/').nth(2).is_some_and(|host| remark.starts_with("//") && host.contains('@'));
        line.len() <= span::LONGEST_SHOWN
            && !line.chars().any(|c| text::is_unprintable(c) && c != '\t')
            && text::without_commands(line) == line
            && !self.secrets.occur_in(line)
            && !has_login
            && !names(remark).any(is_secret_name)
    }

    /// A neighbouring line has nothing to do with the finding, so it may say only what the plan does.
    fn spells_only_public(&self, line: &str) -> bool {
        let is_public = |text: &str| self.public.contains(text);
        let is_code = bare(line).is_empty() || line.contains(['=', '{', '}', '[', ']']);
        let pieces = bare(line).split('"').enumerate();
        is_code
            && !names(line).any(is_secret_name)
            && pieces.into_iter().all(|(position, piece)| match position % 2 {
                0 => piece
                    .split([' ', '\t', ',', '[', ']', '='])
                    .all(|word| is_public(word) || span::spells_no_value(word)),
                _ => is_public(piece),
            })
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

fn lines_near(file: &File, lines: &Range<usize>) -> Vec<Range<usize>> {
    let (mut start, mut end, text) = (lines.start, lines.end, file.text());
    let before = text[..start].split_inclusive('\n').rev().take(CONTEXT).map(|line| {
        start -= line.len();
        start..start + line.len()
    });
    let after = text[end..].split_inclusive('\n').take(CONTEXT).map(|line| {
        end += line.len();
        end - line.len()..end
    });
    before.chain(after).collect()
}

fn gather_hidden(written: &Traced, planned: &Value, hidden: &mut Vec<TracePlace>) {
    match (&written.shape, planned) {
        _ if !planned.holds_sensitive() => {}
        (TracedValue::Map(map), Value::Map(_)) => {
            map.iter().for_each(|(key, part)| gather_hidden(&written.part(part), planned.at(&Path::key(key)), hidden));
        }
        (TracedValue::List(items), Value::List(parts)) if items.len() == parts.len() => {
            (0..items.len()).for_each(|index| gather_hidden(&written.get(&Step::Index(index)), &parts[index], hidden));
        }
        _ => gather_spelt(written, hidden),
    }
}

fn gather_spelt(value: &Traced, hidden: &mut Vec<TracePlace>) {
    let is_spelt = |place: &&TracePlace| {
        place.is_whole && place.value.is_some() && place.expression().is_none_or(|value| spells_something(&value))
    };
    hidden.extend(value.trail.iter().filter(is_spelt).cloned());
    value.children().chain(value.operands.iter()).for_each(|part| gather_spelt(part, hidden));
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

/// The parts of a file that are hidden by their looks.
#[derive(Default)]
struct Hiding {
    /// Values that are spelt out under a secret's name.
    named: Vec<Range<usize>>,
    documents: Vec<Range<usize>>,
}

impl Hiding {
    fn of(file: &File) -> Hiding {
        let mut hiding = Hiding::default();
        hiding.visit_body(&file.body);
        hiding
    }

    fn note(&mut self, name: &str, value: &Expression) {
        self.named.extend(value.span().filter(|_| is_secret_name(name) && spells_something(value)));
    }
}

impl Visit for Hiding {
    fn visit_attr(&mut self, attribute: &Attribute) {
        self.note(&attribute.key, &attribute.value);
        visit::visit_attr(self, attribute);
    }

    fn visit_object_item(&mut self, key: &ObjectKey, value: &ObjectValue) {
        let name = key.as_ident().map(|name| name.as_str()).or_else(|| key.as_expr()?.as_str());
        self.note(name.unwrap_or_default(), value.expr());
        visit::visit_object_item(self, key, value);
    }

    /// No plan shows their commands and logins, so none can tell which are secret.
    fn visit_block(&mut self, block: &Block) {
        self.named.extend(block.span().filter(|_| block.has_ident("provisioner") || block.has_ident("connection")));
        visit::visit_block(self, block);
    }

    fn visit_heredoc_template(&mut self, heredoc: &HeredocTemplate) {
        self.documents.extend(heredoc.span());
    }
}
