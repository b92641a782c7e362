//! Follows an attribute path into a block, as far as the source shows it for certain.

use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};

use super::expressions::{Argument, Expressions};
use crate::tfplan::{Path, Step, Value};

pub struct Place {
    pub range: Range<usize>,
    /// The path whose value the place writes; none for a block's first line.
    pub reached: Option<Path>,
    pub expression: Option<&'static Expression>,
    /// The iterator and collection of each `dynamic` block on the way.
    pub iterators: Vec<(&'static str, &'static Expression)>,
}

pub fn header(block: &Block) -> Option<Range<usize>> {
    let end = block.labels.last().map_or(block.ident.span(), |label| label.span())?.end;
    Some(block.ident.span()?.start..end)
}

/// `planned` is the resource's value, which tells apart blocks whose order the plan does not keep.
pub fn descend(resource: &'static Block, path: &Path, planned: &Value, expressions: &Expressions) -> Option<Place> {
    let mut place = Place { range: header(resource)?, reached: None, expression: None, iterators: Vec::new() };
    let mut body = &resource.body;
    let mut depth = 0;
    while let Some(Step::Key(name)) = path.0.get(depth) {
        if let Some(attribute) = body.get_attribute(name) {
            let (entry, keys) = expressions.enter(&attribute.value, path.0[depth + 1..].iter().map_while(Step::key));
            let Argument { range, value } = entry.or_else(|| Argument::of(attribute))?;
            let reached = Some(Path(path.0[..=depth + keys].to_vec()));
            return Some(Place { range, reached, expression: Some(value), ..place });
        }
        let index = match path.0.get(depth + 1) {
            Some(Step::Index(index)) => Some(*index),
            _ => None,
        };
        depth += if index.is_some() { 2 } else { 1 };
        let Some(block) = nested_block(body, name, index, planned.at(&Path(path.0[..depth].to_vec()))) else { break };
        place.range = header(block)?;
        body = &block.body;
        if block.has_ident("dynamic") && !block.labels.is_empty() {
            let iterator = body.get_attribute("iterator").and_then(|iterator| iterator.value.as_variable());
            let collection = body.get_attribute("for_each").map(|collection| &collection.value);
            place.iterators.extend(
                collection
                    .map(|collection| (iterator.map_or(block.labels[0].as_str(), |name| name.as_str()), collection)),
            );
            place.expression = collection;
            let Some(content) = body.get_blocks("content").next() else { break };
            body = &content.body;
        }
    }
    Some(place)
}

fn nested_block<'m>(body: &'m Body, name: &str, index: Option<usize>, planned: &Value) -> Option<&'m Block> {
    let is_dynamic = |block: &Block| block.has_ident("dynamic") && block.has_exact_labels(&[name]);
    let blocks: Vec<&Block> = body.blocks().filter(|block| block.has_ident(name) || is_dynamic(block)).collect();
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
