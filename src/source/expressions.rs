//! Looks into expressions. Each is read once, since thousands of pools may share one map.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::structure::Attribute;
use hcl_edit::visit::{self, Visit};

/// `name = value`, in a block or in an object.
#[derive(Clone)]
pub struct Argument {
    pub range: Range<usize>,
    pub value: &'static Expression,
}

/// The names in `a.b["c"]`, up to its first computed step.
pub type Reference = Vec<String>;

#[derive(Default)]
pub struct Expressions {
    entries: RefCell<HashMap<*const Expression, HashMap<&'static str, Argument>>>,
    references: RefCell<HashMap<*const Expression, Rc<[Reference]>>>,
}

impl Argument {
    pub fn of(attribute: &'static Attribute) -> Option<Argument> {
        Some(Argument { range: attribute.key.span()?.start..attribute.value.span()?.end, value: &attribute.value })
    }
}

impl Expressions {
    /// Goes down through literal objects. Returns the last entry that it reached, and how many keys led there.
    pub fn enter<'k>(
        &self,
        value: &'static Expression,
        keys: impl Iterator<Item = &'k str>,
    ) -> (Option<Argument>, usize) {
        let mut all = self.entries.borrow_mut();
        let (mut reached, mut depth) = (None::<Argument>, 0);
        for key in keys {
            let object = reached.as_ref().map_or(value, |entry| entry.value);
            let Some(entry) = all.entry(object).or_insert_with(|| entries(object)).get(key) else { break };
            (reached, depth) = (Some(entry.clone()), depth + 1);
        }
        (reached, depth)
    }

    /// Each reference once, in the order of the text.
    pub fn references(&self, expression: &'static Expression) -> Rc<[Reference]> {
        let find = || {
            let mut references = References::default();
            references.visit_expr(expression);
            references.found.into()
        };
        self.references.borrow_mut().entry(expression).or_insert_with(find).clone()
    }
}

fn entries(object: &'static Expression) -> HashMap<&'static str, Argument> {
    let entry = |(key, value): (&'static ObjectKey, &'static hcl_edit::expr::ObjectValue)| {
        let name = match key {
            ObjectKey::Ident(name) => name.as_str(),
            ObjectKey::Expression(expression) => expression.as_str()?,
        };
        Some((name, Argument { range: key.span()?.start..value.expr().span()?.end, value: value.expr() }))
    };
    object.as_object().into_iter().flat_map(|object| object.iter()).filter_map(entry).collect()
}

#[derive(Default)]
struct References {
    found: Vec<Reference>,
    seen: HashSet<Reference>,
}

impl Visit for References {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        if let Some(root) = traversal.expr.as_variable() {
            let names = traversal.operators.iter().map_while(|operator| match operator.value() {
                TraversalOperator::GetAttr(name) => Some(name.as_str()),
                TraversalOperator::Index(key) => key.as_str(),
                _ => None,
            });
            let reference: Reference = [root.as_str()].into_iter().chain(names).map(str::to_owned).collect();
            if self.seen.insert(reference.clone()) {
                self.found.push(reference);
            }
        }
        visit::visit_traversal(self, traversal);
    }
}
