//! The tests that a profile puts on a resource, answered with yes, no or maybe.

use semver::{Version, VersionReq};
use serde::Deserialize;

use super::attribute::Attribute;
use crate::tfplan::{Path, Resource, Value, diff};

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
}

/// What a condition can look at.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub own: Sides<'a>,
    pub cluster: Sides<'a>,
    pub template: Sides<'a>,
    pub version: Option<&'a Version>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Owner {
    #[default]
    Own,
    Cluster,
    Template,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub struct Condition(Written);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    version: Option<VersionReq>,
    attribute: Option<Attribute>,
    of: Owner,
    old: bool,
    not: bool,
    is: Option<Value>,
    starts_with: Vec<String>,
    changed: bool,
    above: Option<Attribute>,
}

impl TryFrom<Written> for Condition {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Condition, &'static str> {
        let tests = [written.is.is_some(), !written.starts_with.is_empty(), written.changed, written.above.is_some()];
        match (written.version.is_some(), written.attribute.is_some(), tests.iter().filter(|used| **used).count()) {
            (true, false, 0) | (false, true, 0 | 1) => Ok(Condition(written)),
            _ => Err(
                "a condition has either `version`, or `attribute` and at most one of `is`, `starts-with`, `changed` and `above`",
            ),
        }
    }
}

impl Condition {
    pub fn holds(&self, scope: &Scope<'_>) -> Truth {
        let truth = match (&self.0.attribute, &self.0.version, scope.version) {
            (Some(attribute), ..) => self.holds_for(attribute, scope),
            (None, Some(wanted), Some(version)) => wanted.matches(version).into(),
            _ => Truth::Maybe,
        };
        if self.0.not { !truth } else { truth }
    }

    fn holds_for(&self, attribute: &Attribute, scope: &Scope<'_>) -> Truth {
        if self.0.changed {
            let sides = self.sides(scope);
            let changes = diff(&attribute.path(), attribute.first(sides.before), attribute.first(sides.after));
            let truth = |after: &Value| if after.holds_unknown() { Truth::Maybe } else { Truth::Yes };
            return changes.iter().map(|change| truth(&change.after)).max().unwrap_or(Truth::No);
        }
        let object = self.object(scope);
        let Ok(found) = attribute.select(object) else { return Truth::Maybe };
        found.iter().map(|(_, value)| self.test(value, object)).max().unwrap_or(Truth::No)
    }

    fn test(&self, value: &Value, object: &Value) -> Truth {
        let text = |value: &Value| value.exposed_text().map(|text| text.to_lowercase());
        let number = |value: &Value| value.exposed_text().and_then(|text| text.parse::<f64>().ok());
        if *value == Value::Unknown {
            Truth::Maybe
        } else if let Some(wanted) = &self.0.is {
            (text(value) == text(wanted)).into()
        } else if let Some(other) = &self.0.above {
            number(value).zip(number(other.first(object))).map_or(Truth::Maybe, |(own, other)| (own > other).into())
        } else if self.0.starts_with.is_empty() {
            (!value.is_empty()).into()
        } else {
            text(value)
                .is_some_and(|text| self.0.starts_with.iter().any(|start| text.starts_with(&start.to_lowercase())))
                .into()
        }
    }

    fn sides<'a>(&self, scope: &Scope<'a>) -> Sides<'a> {
        match self.0.of {
            Owner::Own => scope.own,
            Owner::Cluster => scope.cluster,
            Owner::Template => scope.template,
        }
    }

    fn object<'a>(&self, scope: &Scope<'a>) -> &'a Value {
        let sides = self.sides(scope);
        if self.0.old { sides.before } else { sides.after }
    }

    /// None for a test of the version.
    pub fn setting(&self, scope: &Scope<'_>) -> Option<Setting> {
        let path = self.0.attribute.as_ref()?.path();
        Some(Setting { owner: self.0.of, value: self.object(scope).at(&path).clone(), path })
    }
}

/// The attribute that a condition tested, with its value, for a finding to cite.
#[derive(Clone, Debug)]
pub struct Setting {
    pub owner: Owner,
    pub path: Path,
    pub value: Value,
}

impl<'a> Scope<'a> {
    pub fn all(&self, conditions: &[Condition]) -> Truth {
        conditions.iter().map(|condition| condition.holds(self)).min().unwrap_or(Truth::Yes)
    }

    /// The same scope with the old values on both sides, for facts about what runs now.
    pub fn as_it_is(&self) -> Scope<'a> {
        let old = |sides: Sides<'a>| Sides { before: sides.before, after: sides.before };
        Scope { own: old(self.own), cluster: old(self.cluster), template: old(self.template), version: self.version }
    }
}
