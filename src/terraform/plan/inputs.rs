//! What a plan was made from, beside the configuration.

use std::collections::BTreeMap;

use super::value::Value;
use super::{Plan, tree};

/// The program that made a plan, as far as the plan tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Maker {
    Terraform,
    #[default]
    MaybeOpenTofu,
}

#[derive(Default)]
pub struct Inputs {
    /// The root module's variables. For comparing, never for showing.
    pub variables: BTreeMap<String, Value>,
    pub maker: Maker,
}

impl Plan<'_> {
    pub fn inputs(&self) -> Inputs {
        let variables = self.document.variables.iter().flatten();
        let value = |raw| tree::of(raw).unwrap_or(Value::Unknown);
        Inputs {
            variables: variables.map(|(name, variable)| (name.clone(), value(variable.value))).collect(),
            // OpenTofu does not write this field.
            maker: if self.document.complete.is_some() { Maker::Terraform } else { Maker::MaybeOpenTofu },
        }
    }
}
