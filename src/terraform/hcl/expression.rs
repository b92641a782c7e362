//! Evaluates expressions and blocks as far as the files decide them. The rest is unknown.

use std::collections::BTreeMap;
use std::rc::Rc;

use hcl_edit::Span as _;
use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Conditional, Expression, ForExpr, FuncCall, Object, ObjectKey, ObjectValue, Traversal,
    TraversalOperator, UnaryOperator,
};
use hcl_edit::structure::{Attribute, Block, Body};
use hcl_edit::template::Element;

use super::evaluation::{Evaluation, ModuleInstance};
use super::file::{File, FileOwner};
use super::fit::Fit;
use super::module::name_of;
use super::traced::{PlaceRole, TracePlace, Traced, TracedValue};
use super::{functions, template_file, terragrunt, workspace};
use crate::terraform::plan::Step;

/// Blocks and arguments that are for Terraform itself, and reach no provider.
pub const META: &[&str] = &["count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"];

/// What the names in an expression stand for.
#[derive(Clone)]
pub struct NameScope<'e> {
    pub evaluation: &'e Evaluation,
    pub module_instance: &'e ModuleInstance,
    pub file: &'e Rc<File>,
    /// `each`, `count`, and the variables of the loops around the expression.
    pub names: Vec<(Rc<str>, Traced)>,
}

impl NameScope<'_> {
    pub fn attribute(&self, attribute: &Attribute, role: PlaceRole) -> Traced {
        self.value(&attribute.value).through(TracePlace::of(self.file, attribute, role))
    }

    /// What a resource's block gives its provider.
    pub fn settings(&self, body: &Body) -> BTreeMap<String, Traced> {
        self.contents(body, META)
    }

    /// The arguments of a block, and a list for each kind of block inside it.
    fn contents(&self, body: &Body, skipped: &[&str]) -> BTreeMap<String, Traced> {
        let arguments = body.attributes().filter(|attribute| !skipped.contains(&attribute.key.as_str()));
        let mut settings: BTreeMap<String, Traced> = arguments
            .map(|attribute| (attribute.key.to_string(), self.attribute(attribute, PlaceRole::Setting)))
            .collect();
        let mut nested: BTreeMap<&str, Vec<Traced>> = BTreeMap::new();
        for block in body.blocks().filter(|block| !skipped.contains(&name_of(block))) {
            nested.entry(name_of(block)).or_default().push(self.blocks(block));
        }
        for (name, lists) in nested {
            let all = if let [only] = lists.as_slice() { only.clone() } else { functions::call("concat", &lists) };
            settings.insert(name.to_owned(), all);
        }
        settings
    }

    /// The blocks that one nested block writes.
    fn blocks(&self, block: &Block) -> Traced {
        let range = block.span().unwrap_or_default();
        let place = TracePlace::new(self.file, range, name_of(block), None, PlaceRole::Block);
        if !block.has_ident("dynamic") {
            return Traced::list([Traced::map(self.contents(&block.body, &[])).through(place)]);
        }
        let (Some(repetition), Some(content)) =
            (block.body.get_attribute("for_each"), block.body.get_blocks("content").next())
        else {
            return Traced::default();
        };
        let iterator = block.body.get_attribute("iterator").and_then(|iterator| iterator.value.as_variable());
        let collection = self.attribute(repetition, PlaceRole::Setting);
        let one = |(key, value): (Traced, Traced)| {
            let item = Traced::map([("key".to_owned(), key), ("value".to_owned(), value.clone())]);
            let scope = self.with(iterator.map_or(name_of(block), |name| name.as_str()), item);
            Traced::map(scope.contents(&content.body, &[])).computed_from(&[value])
        };
        let items = collection.items().filter(|items| self.evaluation.spend(items.len()));
        items.map(|items| Traced::list(items.into_iter().map(one))).unwrap_or_default().computed_from(&[collection])
    }

    fn with(&self, name: &str, value: Traced) -> Self {
        let mut scope = self.clone();
        scope.names.push((name.into(), value));
        scope
    }

    pub fn value(&self, expression: &Expression) -> Traced {
        self.evaluation.deeper(|| match expression {
            Expression::Null(_) => TracedValue::Null.into(),
            Expression::Bool(flag) => TracedValue::Bool(*flag.value()).into(),
            Expression::Number(number) => {
                number.value().as_f64().map_or(TracedValue::Unknown, TracedValue::Number).into()
            }
            Expression::String(text) => Traced::text_of(text),
            Expression::Array(array) => Traced::list(array.iter().enumerate().map(|(index, item)| {
                let range = item.span().unwrap_or_default();
                let role = PlaceRole::Element(index);
                self.value(item).through(TracePlace::new(self.file, range, "", Some(item), role))
            })),
            Expression::Object(object) => self.object(object),
            Expression::StringTemplate(template) => self.template(template.iter().collect()),
            // Its indentation is not worked out, so only its operands count.
            Expression::HeredocTemplate(heredoc) => {
                Traced::default().computed_from(&self.template(heredoc.template.iter().collect()).operands)
            }
            Expression::Parenthesis(inner) => self.value(inner.inner()),
            Expression::Variable(name) => self.bound(name).unwrap_or_default(),
            Expression::Conditional(conditional) => self.choice(conditional),
            Expression::FuncCall(call) => self.call(call),
            Expression::Traversal(traversal) => self.traversal(traversal),
            Expression::UnaryOp(operation) => {
                let operand = self.value(&operation.expr);
                let result = match operation.operator.value() {
                    UnaryOperator::Not => operand.flag().map(|flag| TracedValue::Bool(!flag)),
                    UnaryOperator::Neg => operand.number().map(|number| TracedValue::Number(-number)),
                };
                Traced::from(result.unwrap_or_default()).computed_from(&[operand])
            }
            Expression::BinaryOp(operation) => self.operation(operation),
            Expression::ForExpr(repetition) => {
                let collection = self.value(&repetition.intro.collection_expr);
                self.repeated(repetition, &collection).unwrap_or_default().computed_from(&[collection])
            }
        })
    }

    fn bound(&self, name: &str) -> Option<Traced> {
        self.names.iter().rfind(|(own, _)| &**own == name).map(|(_, value)| value.clone())
    }

    fn object(&self, object: &Object) -> Traced {
        let entry = |(key, value): (&ObjectKey, &ObjectValue)| {
            let (name, text) = match key {
                _ if self.file.is_repeated_key(key.span()?.start) => {
                    let name = self.file.text()[key.span()?].trim_matches('"');
                    (name, name.to_owned())
                }
                ObjectKey::Ident(name) => (name.as_str(), name.to_string()),
                ObjectKey::Expression(key) => (key.as_str().unwrap_or_default(), self.value(key).text()?),
            };
            let range = key.span()?.start..value.expr().span()?.end;
            let place = TracePlace::new(self.file, range, name, Some(value.expr()), PlaceRole::Entry);
            Some((text, self.value(value.expr()).through(place)))
        };
        object.iter().map(entry).collect::<Option<Vec<_>>>().map(Traced::map).unwrap_or_default()
    }

    fn template(&self, elements: Vec<&Element>) -> Traced {
        let piece = |element: &&Element| match element {
            Element::Literal(text) => Traced::text_of(text),
            Element::Interpolation(inner) if !inner.strip.strip_start() && !inner.strip.strip_end() => {
                self.value(&inner.expr)
            }
            _ => Traced::default(),
        };
        let pieces: Vec<Traced> = elements.iter().map(piece).collect();
        if let [only] = pieces.as_slice() {
            return only.clone();
        }
        if pieces.iter().any(Traced::is_missing) {
            return TracedValue::Missing.into();
        }
        let text: Option<String> = pieces.iter().map(Traced::text).collect();
        text.map(|text| Traced::text_of(&text)).unwrap_or_default().computed_from(&pieces)
    }

    fn choice(&self, conditional: &Conditional) -> Traced {
        let condition = self.value(&conditional.cond_expr);
        let chosen = match condition.flag() {
            Some(true) => self.value(&conditional.true_expr),
            Some(false) => self.value(&conditional.false_expr),
            None if condition.is_missing() => return condition,
            None => {
                let operands = [condition, self.value(&conditional.true_expr), self.value(&conditional.false_expr)];
                return Traced::default().computed_from(&operands);
            }
        };
        // A bare literal says less of the edit than the condition that chose it.
        if chosen.trail.is_empty() && chosen.operands.is_empty() && chosen.children().next().is_none() {
            return self.chosen_by(&condition, chosen.computed_from(std::slice::from_ref(&condition)));
        }
        self.chosen_by(&condition, chosen)
    }

    /// Where the user's own expression picks a value, an edit of the `key` changes that value too.
    fn chosen_by(&self, key: &Traced, chosen: Traced) -> Traced {
        let bearing = key.trail.iter().chain(key.operands.iter().flat_map(|operand| operand.trail.iter()));
        let outside = bearing.filter(|place| place.role == PlaceRole::Outside).take(1);
        let chosen = outside.cloned().fold(chosen, Traced::through);
        let supplier = key.supplier().filter(|_| self.file.owner == FileOwner::User);
        let is_written = supplier.and_then(|key| key.places().next()).is_some_and(|place| place.is_whole);
        let mut places = supplier.into_iter().flat_map(Traced::places).filter(|_| is_written);
        match places.find(|place| matches!(place.role, PlaceRole::Variable | PlaceRole::Local | PlaceRole::Argument)) {
            Some(place) => chosen.through(TracePlace { role: PlaceRole::Selector, is_whole: false, ..place.clone() }),
            None => chosen,
        }
    }

    fn call(&self, call: &FuncCall) -> Traced {
        let mut arguments: Vec<Traced> = call.args.iter().map(|argument| self.value(argument)).collect();
        if call.args.expand_final() {
            let last = arguments.pop().unwrap_or_default();
            let Some(expanded) = last.values() else { return Traced::default().computed_from(&[last]) };
            arguments.extend(expanded);
        }
        if !self.evaluation.spend(arguments.iter().map(Traced::size).sum()) {
            return Traced::default();
        }
        let name = if call.name.namespace.is_empty() { call.name.name.as_str() } else { "" };
        let result = terragrunt::call(name, &arguments, self).unwrap_or_else(|| functions::call(name, &arguments));
        match (name, arguments.as_slice()) {
            _ if !self.evaluation.spend(result.size()) => Traced::default(),
            ("lookup" | "element", [table, key, ..]) => {
                self.evaluation.note_workspaces(key, table);
                self.chosen_by(key, result)
            }
            ("file" | "filebase64" | "templatefile", _) => {
                template_file::read_by(call, self).into_iter().fold(result, Traced::through)
            }
            _ => result,
        }
    }

    fn traversal(&self, traversal: &Traversal) -> Traced {
        let operators: Vec<&TraversalOperator> = traversal.operators.iter().map(|step| step.value()).collect();
        let root = traversal.expr.as_variable().map(|root| root.as_str()).filter(|root| self.bound(root).is_none());
        match (root, operators.as_slice()) {
            (Some("var"), [TraversalOperator::GetAttr(name), rest @ ..]) => {
                self.steps(self.evaluation.variable(self.module_instance, name), rest)
            }
            (Some("local"), [TraversalOperator::GetAttr(name), rest @ ..]) => {
                self.steps(self.evaluation.local(self.module_instance, name), rest)
            }
            (Some("terraform"), [TraversalOperator::GetAttr(name)]) if name.as_str() == "workspace" => {
                let range = traversal.span().unwrap_or_default();
                let place = TracePlace::new(self.file, range, workspace::NAME, None, PlaceRole::Outside);
                let name = self.evaluation.workspace().map(Traced::text_of).unwrap_or_default();
                name.through(TracePlace { is_whole: false, ..place })
            }
            (_, all) => self.steps(self.value(&traversal.expr), all),
        }
    }

    fn steps(&self, mut value: Traced, operators: &[&TraversalOperator]) -> Traced {
        for (position, operator) in operators.iter().enumerate() {
            value = match operator {
                TraversalOperator::GetAttr(name) => value.key(name),
                TraversalOperator::LegacyIndex(index) => value.get(&Step::Index(*index.value() as usize)),
                TraversalOperator::Index(key) => {
                    let key = self.value(key);
                    self.evaluation.note_workspaces(&key, &value);
                    self.chosen_by(&key, functions::index(&value, &key))
                }
                TraversalOperator::FullSplat(_) => return self.splat(value, &operators[position + 1..]),
                // The old form takes only attributes along, so an index after them is into the result.
                TraversalOperator::AttrSplat(_) => {
                    let rest = &operators[position + 1..];
                    let is_taken = |step: &&&TraversalOperator| {
                        matches!(step, TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_))
                    };
                    let (taken, after) = rest.split_at(rest.iter().take_while(is_taken).count());
                    return self.steps(self.splat(value, taken), after);
                }
            };
        }
        value
    }

    fn splat(&self, value: Traced, operators: &[&TraversalOperator]) -> Traced {
        let items = match value.shape {
            TracedValue::Unknown | TracedValue::Missing => return value,
            _ if value.has_unknown_order() => return Traced::default().computed_from(&[value]),
            TracedValue::Null => Vec::new(),
            TracedValue::List(_) | TracedValue::Set(_) => value.values().unwrap_or_default(),
            _ => vec![value],
        };
        Traced::list(items.into_iter().map(|item| self.evaluation.deeper(|| self.steps(item, operators))))
    }

    fn operation(&self, operation: &BinaryOp) -> Traced {
        use BinaryOperator::*;
        let operands = [self.value(&operation.lhs_expr), self.value(&operation.rhs_expr)];
        let [left, right] = &operands;
        self.evaluation.note_workspaces(left, right);
        self.evaluation.note_workspaces(right, left);
        let numbers = left.number().zip(right.number());
        // Terraform's numbers are exact, and these are so only while they are small and whole.
        let is_exact = |number: &f64| number.fract() == 0.0 && number.abs() < 1e15;
        let arithmetic = |result: fn(f64, f64) -> f64| {
            let (a, b) = numbers.filter(|(a, b)| is_exact(a) && is_exact(b))?;
            Some(result(a, b)).filter(is_exact).map(TracedValue::Number)
        };
        let order = |holds: fn(&f64, &f64) -> bool| numbers.map(|(a, b)| TracedValue::Bool(holds(&a, &b)));
        let logic = |decisive: bool| match [left.flag(), right.flag()] {
            flags if flags.contains(&Some(decisive)) => Some(TracedValue::Bool(decisive)),
            [Some(_), Some(_)] => Some(TracedValue::Bool(!decisive)),
            _ => None,
        };
        let result = match operation.operator.value() {
            And => logic(false),
            Or => logic(true),
            _ if operands.iter().any(Traced::is_missing) => Some(TracedValue::Missing),
            equality @ (Eq | NotEq) => match functions::equality(left, right) {
                Fit::Open => None,
                fit => Some(TracedValue::Bool((fit == Fit::Same) == (*equality == Eq))),
            },
            Less => order(f64::lt),
            LessEq => order(f64::le),
            Greater => order(f64::gt),
            GreaterEq => order(f64::ge),
            Plus => arithmetic(|a, b| a + b),
            Minus => arithmetic(|a, b| a - b),
            Mul => arithmetic(|a, b| a * b),
            Div => arithmetic(|a, b| a / b),
            Mod => arithmetic(|a, b| a % b),
        };
        Traced::from(result.unwrap_or_default()).computed_from(&operands)
    }

    fn repeated(&self, repetition: &ForExpr, collection: &Traced) -> Option<Traced> {
        if collection.is_missing() {
            return Some(collection.clone());
        }
        let (mut list, mut map) = (Vec::new(), BTreeMap::<String, Vec<Traced>>::new());
        for (key, value) in collection.items().filter(|items| self.evaluation.spend(items.len()))? {
            let mut scope = self.with(repetition.intro.value_var.as_str(), value);
            scope.names.extend(repetition.intro.key_var.as_ref().map(|name| (name.as_str().into(), key)));
            if !repetition.cond.as_ref().map_or(Some(true), |condition| scope.value(&condition.expr).flag())? {
                continue;
            }
            let results = match &repetition.key_expr {
                Some(key) => map.entry(scope.value(key).text()?).or_default(),
                None => &mut list,
            };
            results.push(scope.value(&repetition.value_expr));
        }
        // Terraform refuses a key that comes twice, unless the values are grouped.
        let entry = |(key, mut values): (String, Vec<Traced>)| match repetition.grouping {
            true => Some((key, Traced::list(values))),
            false => Some((key, values.pop().filter(|_| values.is_empty())?)),
        };
        match repetition.key_expr {
            Some(_) => map.into_iter().map(entry).collect::<Option<Vec<_>>>().map(Traced::map),
            None => (!collection.has_unknown_order()).then(|| Traced::list(list)),
        }
    }
}
