//! What a profile's condition can look at, and how it answers.

use std::collections::BTreeSet;

use semver::Version;
use serde::Deserialize;

use crate::terraform::plan::{Path, Resource, Value};

/// Ordered, so that "all" is the least and "any" the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    /// It rests on a value that is unknown until apply, or on an unknown provider version.
    Maybe,
    Yes,
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Truth {
        if holds { Truth::Yes } else { Truth::No }
    }
}

impl std::ops::Not for Truth {
    type Output = Truth;

    fn not(self) -> Truth {
        match self {
            Truth::No => Truth::Yes,
            Truth::Maybe => Truth::Maybe,
            Truth::Yes => Truth::No,
        }
    }
}

/// An object's values before and after apply.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub before: &'a Value,
    pub after: &'a Value,
}

impl<'a> Sides<'a> {
    pub const ABSENT: Sides<'static> = Sides { before: &Value::Null, after: &Value::Null };

    pub fn of(resource: Option<&'a Resource>) -> Sides<'a> {
        resource.map_or(Sides::ABSENT, |resource| Sides { before: &resource.before, after: &resource.after })
    }

    /// The old values, or the new ones of an object that apply creates.
    pub fn existing(&self) -> &'a Value {
        if *self.before == Value::Null { self.after } else { self.before }
    }
}

/// Another resource of the plan, under the name that the profile gives the link.
#[derive(Clone, Copy)]
pub struct Linked<'a> {
    pub name: &'a str,
    pub resource: &'a Resource,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(from = "String")]
pub enum AttributeOwner {
    #[default]
    Own,
    Cluster,
    Link(String),
}

impl From<String> for AttributeOwner {
    fn from(name: String) -> AttributeOwner {
        match name.as_str() {
            "own" => AttributeOwner::Own,
            "cluster" => AttributeOwner::Cluster,
            _ => AttributeOwner::Link(name),
        }
    }
}

/// The attribute that a condition tested, with its value, for a finding to cite.
#[derive(Clone, Debug)]
pub struct Setting {
    pub owner: AttributeOwner,
    pub path: Path,
    pub value: Value,
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub own: Sides<'a>,
    pub cluster: Sides<'a>,
    pub links: &'a [Linked<'a>],
    pub version: Option<&'a Version>,
    /// The arguments that the configuration sets, where the plan says.
    pub arguments: Option<&'a BTreeSet<String>>,
    /// Whether the old values stand on both sides, for facts about what runs now.
    pub is_as_it_is: bool,
}

impl<'a> Scope<'a> {
    /// One object and nothing around it.
    pub fn of(own: Sides<'a>) -> Scope<'a> {
        Scope { own, cluster: Sides::ABSENT, links: &[], version: None, arguments: None, is_as_it_is: false }
    }

    pub fn as_it_is(&self) -> Scope<'a> {
        Scope { is_as_it_is: true, ..*self }
    }

    /// A link may lead to several resources.
    pub fn sides(&self, owner: &AttributeOwner) -> Vec<Sides<'a>> {
        let found = match owner {
            AttributeOwner::Own => vec![self.own],
            AttributeOwner::Cluster => vec![self.cluster],
            AttributeOwner::Link(name) => {
                self.links.iter().filter(|link| link.name == name).map(|link| Sides::of(Some(link.resource))).collect()
            }
        };
        found
            .into_iter()
            .map(|sides| if self.is_as_it_is { Sides { after: sides.before, ..sides } } else { sides })
            .collect()
    }
}
