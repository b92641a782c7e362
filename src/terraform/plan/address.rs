//! Resource addresses such as `module.pool["eu.west"].type.name[0]`.

use std::fmt;

use hcl_edit::expr::{Expression, Traversal, TraversalOperator};

use crate::util::text;

/// What tells the instances of one block apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Index(usize),
    Name(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instance {
    pub name: String,
    pub key: Option<Key>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Managed,
    Data,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub modules: Vec<Instance>,
    pub mode: Mode,
    pub kind: String,
    pub resource: Instance,
}

/// The names and keys in `a.b["c"].d`, up to its first computed step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference(pub Vec<Instance>);

/// One instance of a module, by the calls that lead to it.
pub struct ModuleAddress<'a>(pub &'a [Instance]);

impl Instance {
    pub fn named(name: &str) -> Instance {
        Instance { name: name.to_owned(), key: None }
    }

    /// Whether it may be `other`. One without a key stands for all instances.
    pub fn includes(&self, other: &Instance) -> bool {
        self.name == other.name && (self.key.is_none() || self.key == other.key)
    }
}

impl Reference {
    /// A reference is an HCL traversal, so the HCL parser decides where a key ends.
    pub fn parse(text: &str) -> Option<Reference> {
        let Expression::Traversal(traversal) = hcl_edit::parser::parse_expr(text).ok()? else { return None };
        Reference::start_of(&traversal).filter(|(_, steps)| *steps == traversal.operators.len()).map(|(all, _)| all)
    }

    /// The reference that a traversal starts with, and how many of its operators that takes.
    pub fn start_of(traversal: &Traversal) -> Option<(Reference, usize)> {
        let mut parts = vec![Instance::named(traversal.expr.as_variable()?)];
        let mut steps = 0;
        for operator in &traversal.operators {
            let key = match operator.value() {
                TraversalOperator::GetAttr(name) => {
                    parts.push(Instance::named(name));
                    None
                }
                _ if parts.last()?.key.is_some() => break,
                TraversalOperator::Index(Expression::String(key)) => Some(Key::Name(key.value().clone())),
                TraversalOperator::Index(Expression::Number(index)) => {
                    Some(Key::Index(index.value().as_u64()?.try_into().ok()?))
                }
                _ => break,
            };
            parts.last_mut()?.key = key;
            steps += 1;
        }
        Some((Reference(parts), steps))
    }

    pub fn name(&self, position: usize) -> Option<&str> {
        self.0.get(position).map(|part| part.name.as_str())
    }
}

impl Address {
    pub fn parse(text: &str) -> Option<Address> {
        let Reference(mut parts) = Reference::parse(text)?;
        let (resource, kind) = (parts.pop()?, parts.pop()?.name);
        let is_data = parts.len() % 2 == 1 && parts.pop_if(|part| part.name == "data").is_some();
        let modules = parts
            .chunks(2)
            .map(|pair| match pair {
                [keyword, call] if keyword.name == "module" => Some(call.clone()),
                _ => None,
            })
            .collect::<Option<_>>()?;
        Some(Address { modules, mode: if is_data { Mode::Data } else { Mode::Managed }, kind, resource })
    }

    /// The address of its block, which all its instances share.
    pub fn block(&self) -> Address {
        Address {
            modules: self.modules.iter().map(|call| Instance::named(&call.name)).collect(),
            resource: Instance::named(&self.resource.name),
            ..self.clone()
        }
    }

    /// Another instance of the same resource, in the same module instance.
    pub fn with_key(&self, key: Option<Key>) -> Address {
        Address { resource: Instance { name: self.resource.name.clone(), key }, ..self.clone() }
    }

    /// The type and labels of its block.
    pub fn labels(&self) -> [&str; 3] {
        [if self.mode == Mode::Data { "data" } else { "resource" }, &self.kind, &self.resource.name]
    }

    /// The labels and the instance of each block from the root down to its own.
    pub fn levels(&self) -> impl Iterator<Item = (Vec<&str>, &Instance)> {
        let calls = self.modules.iter().map(|call| (vec!["module", call.name.as_str()], call));
        calls.chain([(self.labels().to_vec(), &self.resource)])
    }

    /// Whether it may be `other`, where a missing key stands for all instances.
    pub fn includes(&self, other: &Address) -> bool {
        self.modules.len() == other.modules.len()
            && self.modules.iter().zip(&other.modules).all(|(own, other)| own.includes(other))
            && (self.mode, &self.kind) == (other.mode, &other.kind)
            && self.resource.includes(&other.resource)
    }
}

/// As HCL spells it.
impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.key {
            None => f.write_str(&self.name),
            Some(Key::Index(index)) => write!(f, "{}[{index}]", self.name),
            Some(Key::Name(key)) => write!(f, "{}[{}]", self.name, text::without_templates(&text::quoted(key))),
        }
    }
}

impl fmt::Display for ModuleAddress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|call| format!("module.{call}")).collect::<Vec<_>>().join("."))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.modules.is_empty() { "" } else { "." };
        let mode = if self.mode == Mode::Data { "data." } else { "" };
        write!(f, "{}{dot}{mode}{}.{}", ModuleAddress(&self.modules), self.kind, self.resource)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_may_hold_dots_brackets_and_quotes() {
        let text = r#"module.a["eu.west[1]"].module.b-c[2].t.n["say \"hi\" $${x}\n"]"#;
        let address = Address::parse(text).unwrap();
        let modules: Vec<_> = address.modules.iter().map(|m| (m.name.as_str(), m.key.clone().unwrap())).collect();
        assert_eq!(modules, [("a", Key::Name("eu.west[1]".into())), ("b-c", Key::Index(2))]);
        assert_eq!(address.resource.key, Some(Key::Name("say \"hi\" ${x}\n".into())));
        assert_eq!(address.to_string(), text);
        assert_eq!(address.block().to_string(), "module.a.module.b-c.t.n");
    }

    #[test]
    fn a_module_may_be_named_data() {
        let mode = |text| Address::parse(text).unwrap().mode;
        assert_eq!((mode("module.data.t.n"), mode("module.data.data.t.n")), (Mode::Managed, Mode::Data));
    }

    #[test]
    fn other_text_is_no_address() {
        for text in ["", "t", "a.b.c", "other.a.t.n", "t.n[x]", "t.n[\"a", "t.n[0][1]"] {
            assert_eq!(Address::parse(text), None, "{text}");
        }
    }
}
