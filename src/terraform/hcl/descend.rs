//! Follows an attribute path into a block, as far as the source shows it for certain.

use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Block, Body};

use super::module::name_of;
use crate::terraform::plan::{Path, Step, Value};

pub struct Place<'f> {
    pub range: Range<usize>,
    /// The value that the place writes, and its path; none for a block's first line.
    pub written: Option<(&'f Expression, Path)>,
}

fn header(block: &Block) -> Option<Range<usize>> {
    let end = block.labels.last().map_or(block.ident.span(), |label| label.span())?.end;
    Some(block.ident.span()?.start..end)
}

/// `planned` is the resource's value, which tells apart blocks whose order the plan does not keep.
pub fn descend<'f>(resource: &'f Block, path: &Path, planned: &Value) -> Option<Place<'f>> {
    let mut range = header(resource)?;
    let mut body = &resource.body;
    let mut depth = 0;
    while let Some(Step::Key(name)) = path.0.get(depth) {
        if let Some(attribute) = body.get_attribute(name) {
            let (mut start, mut value) = (attribute.key.span()?.start, &attribute.value);
            while let Some(inner) = path.0.get(depth + 1).and_then(|step| entry(value, step.key()?)) {
                ((start, value), depth) = (inner, depth + 1);
            }
            return Some(Place { range: start..value.span()?.end, written: Some((value, path.prefix(depth + 1))) });
        }
        let index = match path.0.get(depth + 1) {
            Some(Step::Index(index)) => Some(*index),
            _ => None,
        };
        depth += if index.is_some() { 2 } else { 1 };
        let Some(block) = nested_block(body, name, index, planned.at(&path.prefix(depth))) else { break };
        range = header(block)?;
        body = &block.body;
        if block.has_ident("dynamic") {
            let Some(content) = body.get_blocks("content").next() else { break };
            body = &content.body;
        }
    }
    Some(Place { range, written: None })
}

/// Where the entry of a literal object starts, and its value.
fn entry<'f>(object: &'f Expression, wanted: &str) -> Option<(usize, &'f Expression)> {
    let (key, value) = object.as_object()?.iter().find(|(key, _)| match key {
        ObjectKey::Ident(name) => name.as_str() == wanted,
        ObjectKey::Expression(expression) => expression.as_str() == Some(wanted),
    })?;
    Some((key.span()?.start, value.expr()))
}

fn nested_block<'m>(body: &'m Body, name: &str, index: Option<usize>, planned: &Value) -> Option<&'m Block> {
    let is_dynamic = |block: &Block| block.has_ident("dynamic");
    let blocks: Vec<&Block> = body.blocks().filter(|block| name_of(block) == name).collect();
    let Some(index) = index else { return blocks.first().copied() };
    if *planned == Value::Null {
        return None;
    }
    if let [only] = blocks.as_slice() {
        return Some(only);
    }
    let fitting: Vec<(usize, &Block)> =
        blocks.iter().copied().enumerate().filter(|(_, block)| is_dynamic(block) || agrees(block, planned)).collect();
    let keeps_its_place =
        |position: usize| position == index && !blocks[..=position].iter().any(|block| is_dynamic(block));
    match fitting.as_slice() {
        [(_, only)] => Some(only),
        several => several.iter().find(|(position, _)| keeps_its_place(*position)).map(|(_, block)| *block),
    }
}

/// Whether no literal in `block` contradicts the planned value.
fn agrees(block: &Block, planned: &Value) -> bool {
    block.body.attributes().all(|attribute| {
        let literal = match &attribute.value {
            Expression::String(text) => Some(text.value().clone()),
            Expression::Number(number) => Some(number.value().to_string()),
            _ => None,
        };
        literal
            .zip(planned.at(&Path::key(&attribute.key)).exposed_text())
            .is_none_or(|(literal, planned)| literal == planned)
    })
}
