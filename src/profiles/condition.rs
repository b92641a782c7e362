//! The tests that a profile puts on a resource, answered with yes, no or maybe.

use semver::VersionReq;
use serde::Deserialize;

use super::attribute::Attribute;
use super::requirements;
use super::scope::{AttributeOwner, Scope, Setting, Sides, Truth};
use crate::terraform::plan::{Value, diff};

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "WrittenCondition")]
pub struct Condition {
    question: Question,
    is_negated: bool,
    /// Whether maybe counts as no.
    must_be_certain: bool,
}

#[derive(Clone, Debug)]
enum Question {
    Always,
    /// It was about another provider's version.
    Unanswerable,
    Version(VersionReq),
    Any(Vec<Condition>),
    All(Vec<Condition>),
    Configured(String),
    Value(Operand, Test),
    Change(Operand, Shift),
}

/// An attribute of the pool or of a resource near it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operand {
    pub attribute: Attribute,
    #[serde(default)]
    pub of: AttributeOwner,
    #[serde(default)]
    old: bool,
}

#[derive(Clone, Debug)]
enum Test {
    IsSet,
    Is(Value),
    StartsWith(Vec<String>),
    Contains(String),
    Above(Attribute),
    SameAs(Operand),
    /// The value is a block that meets all of these.
    Has(Vec<Condition>),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Shift {
    #[serde(skip)]
    Changed,
    Lowered,
    /// A version's first or second number changes.
    Minor,
    LosesItem,
    /// A list of Kubernetes node requirements no longer admits every node that it did.
    Narrowed,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct WrittenCondition {
    always: bool,
    unknown: bool,
    version: Option<VersionReq>,
    any: Option<Vec<Condition>>,
    all: Option<Vec<Condition>>,
    configured: Option<String>,
    attribute: Option<Attribute>,
    of: AttributeOwner,
    old: bool,
    not: bool,
    certain: bool,
    is: Option<Value>,
    starts_with: Vec<String>,
    contains: Option<String>,
    above: Option<Attribute>,
    same_as: Option<Operand>,
    has: Option<Vec<Condition>>,
    changed: bool,
    change: Option<Shift>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a condition has either one of `version`, `any`, `all`, `always` and `configured`, or `attribute` and at most one test of it"
)]
pub struct Ambiguous;

impl TryFrom<WrittenCondition> for Condition {
    type Error = Ambiguous;

    fn try_from(written: WrittenCondition) -> Result<Condition, Ambiguous> {
        let starts_with = Some(written.starts_with).filter(|starts| !starts.is_empty());
        let tests = [
            written.is.map(Test::Is),
            starts_with.map(Test::StartsWith),
            written.contains.map(Test::Contains),
            written.above.map(Test::Above),
            written.same_as.map(Test::SameAs),
            written.has.map(Test::Has),
        ];
        let tests: Vec<Test> = tests.into_iter().flatten().collect();
        let shifts: Vec<Shift> = written.changed.then_some(Shift::Changed).into_iter().chain(written.change).collect();
        let operand = written.attribute.map(|attribute| Operand { attribute, of: written.of, old: written.old });
        let about_attribute = match (operand, tests.as_slice(), shifts.as_slice()) {
            (None, [], []) => None,
            (Some(operand), [], []) => Some(Question::Value(operand, Test::IsSet)),
            (Some(operand), [test], []) => Some(Question::Value(operand, test.clone())),
            (Some(operand), [], [shift]) => Some(Question::Change(operand, *shift)),
            _ => return Err(Ambiguous),
        };
        let questions = [
            written.always.then_some(Question::Always),
            written.unknown.then_some(Question::Unanswerable),
            written.version.map(Question::Version),
            written.any.map(Question::Any),
            written.all.map(Question::All),
            written.configured.map(Question::Configured),
            about_attribute,
        ];
        let [question] = questions.into_iter().flatten().collect::<Vec<_>>().try_into().map_err(|_| Ambiguous)?;
        Ok(Condition { question, is_negated: written.not, must_be_certain: written.certain })
    }
}

impl Scope<'_> {
    pub fn all(&self, conditions: &[Condition]) -> Truth {
        conditions.iter().map(|condition| condition.holds(self)).min().unwrap_or(Truth::Yes)
    }

    pub fn any(&self, conditions: &[Condition]) -> Truth {
        greatest(conditions.iter().map(|condition| condition.holds(self)))
    }
}

fn greatest(truths: impl IntoIterator<Item = Truth>) -> Truth {
    truths.into_iter().max().unwrap_or(Truth::No)
}

impl Condition {
    pub fn holds(&self, scope: &Scope<'_>) -> Truth {
        let truth = match &self.question {
            Question::Always => Truth::Yes,
            Question::Unanswerable => Truth::Maybe,
            Question::Version(wanted) => scope.version.map_or(Truth::Maybe, |version| wanted.matches(version).into()),
            Question::Any(conditions) => scope.any(conditions),
            Question::All(conditions) => scope.all(conditions),
            Question::Configured(name) => scope.arguments.map_or(Truth::Maybe, |set| set.contains(name).into()),
            Question::Value(operand, test) => {
                greatest(operand.objects(scope).map(|object| match operand.attribute.select(object) {
                    Ok(found) => greatest(found.iter().map(|(_, value)| test.holds(value, object, scope))),
                    Err(_) => Truth::Maybe,
                }))
            }
            Question::Change(Operand { attribute, of, .. }, shift) => greatest(
                scope
                    .sides(of)
                    .iter()
                    .map(|sides| shift.holds(&attribute.gathered(sides.before), &attribute.gathered(sides.after))),
            ),
        };
        match if self.is_negated { !truth } else { truth } {
            Truth::Maybe if self.must_be_certain => Truth::No,
            truth => truth,
        }
    }

    /// The attribute that decides it; None if it is about none.
    pub fn setting(&self, scope: &Scope<'_>) -> Option<Setting> {
        match &self.question {
            Question::Value(operand, _) | Question::Change(operand, _) => {
                let path = operand.attribute.path();
                let value = operand.objects(scope).next().map(|object| object.at(&path).clone()).unwrap_or_default();
                Some(Setting { owner: operand.of.clone(), path, value })
            }
            Question::Any(parts) | Question::All(parts) => {
                parts.iter().find(|part| part.holds(scope) != Truth::No)?.setting(scope)
            }
            _ => None,
        }
    }

    /// The resources that it looks at.
    pub fn owners(&self) -> Vec<&AttributeOwner> {
        match &self.question {
            Question::Value(operand, Test::SameAs(other)) => vec![&operand.of, &other.of],
            Question::Value(operand, _) | Question::Change(operand, _) => vec![&operand.of],
            Question::Any(parts) | Question::All(parts) => parts.iter().flat_map(Condition::owners).collect(),
            _ => Vec::new(),
        }
    }

    pub fn is_change_of_another_resource(&self) -> bool {
        !self.is_negated && matches!(&self.question, Question::Change(operand, _) if operand.of != AttributeOwner::Own)
    }
}

impl Operand {
    fn objects<'a>(&self, scope: &Scope<'a>) -> impl Iterator<Item = &'a Value> {
        scope.sides(&self.of).into_iter().map(|sides| if self.old { sides.before } else { sides.after })
    }

    pub fn first<'a>(&self, scope: &Scope<'a>) -> &'a Value {
        self.objects(scope).next().map_or(&Value::Null, |object| self.attribute.first(object))
    }
}

fn text(value: &Value) -> Option<String> {
    value.exposed_text().map(|text| text.to_lowercase())
}

fn number(value: &Value) -> Option<f64> {
    value.exposed_text()?.parse().ok()
}

impl Test {
    fn holds(&self, value: &Value, object: &Value, scope: &Scope<'_>) -> Truth {
        match self {
            _ if *value == Value::Unknown => Truth::Maybe,
            Test::IsSet => (!value.is_empty()).into(),
            Test::Is(wanted) => (text(value) == text(wanted)).into(),
            Test::StartsWith(starts) => text(value)
                .is_some_and(|text| starts.iter().any(|start| text.starts_with(&start.to_lowercase())))
                .into(),
            Test::Contains(part) => text(value).is_some_and(|text| text.contains(&part.to_lowercase())).into(),
            Test::Above(other) => {
                number(value).zip(number(other.first(object))).map_or(Truth::Maybe, |(own, other)| (own > other).into())
            }
            Test::SameAs(other) => {
                text(other.first(scope)).map_or(Truth::Maybe, |other| {
                    // 1.33.2 is a version 1.33.
                    text(value).is_some_and(|own| own == other || own.starts_with(&format!("{other}."))).into()
                })
            }
            Test::Has(conditions) => Scope { own: Sides { before: value, after: value }, ..*scope }.all(conditions),
        }
    }
}

impl Shift {
    fn holds(self, before: &Value, after: &Value) -> Truth {
        let changes = diff(&Default::default(), before, after);
        let minor = |version: &Value| text(version).map(|text| text.split('.').take(2).collect::<Vec<_>>().join("."));
        match self {
            Shift::Changed => greatest(
                changes.iter().map(|change| if change.after.holds_unknown() { Truth::Maybe } else { Truth::Yes }),
            ),
            _ if after.holds_unknown() => Truth::Maybe,
            _ if changes.is_empty() => Truth::No,
            Shift::Lowered if matches!(before.exposed(), Value::List(_)) => {
                (after.parts().count() < before.parts().count()).into()
            }
            Shift::Lowered => (number(after) < number(before)).into(),
            Shift::Minor => (minor(before) != minor(after)).into(),
            Shift::LosesItem => before.parts().any(|old| !after.parts().any(|new| new.same_as(old))).into(),
            Shift::Narrowed => requirements::are_narrowed(before, after).into(),
        }
    }
}
