//! A node taint, in any of the shapes that providers give it.

use std::fmt;

use crate::profiles::Truth;
use crate::profiles::profile::Attributes;
use crate::terraform::plan::{Path, Value};
use crate::util::text::HIDDEN;

/// A part that is unknown until apply is None.
#[derive(Clone, Debug)]
pub struct PlannedTaint {
    pub path: Path,
    pub key: Option<String>,
    pub value: Option<String>,
    pub effect: Option<String>,
    pub is_sensitive: bool,
}

impl PlannedTaint {
    /// One entry of a map from keys to `value:Effect`.
    pub(super) fn of_entry(path: Path, key: &str, item: &Value) -> Option<PlannedTaint> {
        let whole = item.exposed_text().map_or(item.clone(), |rest| Value::String(format!("{key}={rest}")));
        Some(PlannedTaint {
            is_sensitive: item.holds_sensitive(),
            ..PlannedTaint::read(path, &whole, &Attributes::default())?
        })
    }

    /// A block of `key`, `value` and an effect, or a string `key=value:Effect`.
    pub(super) fn read(path: Path, item: &Value, names: &Attributes) -> Option<PlannedTaint> {
        let effect_name = names.taint_effect.as_deref().unwrap_or("effect");
        let [key, value, effect] = match item.exposed() {
            Value::String(text) => {
                let (pair, effect) = text.rsplit_once(':')?;
                let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
                [key, value, effect].map(|part| Some(part.to_owned()))
            }
            Value::Map(_) | Value::Unknown => {
                ["key", "value", effect_name].map(|name| match item.at(&Path::key(name)) {
                    Value::Unknown => None,
                    part => Some(part.exposed_text().unwrap_or_default()),
                })
            }
            _ => return None,
        };
        let effect = effect.map(|own| names.default_taint_effect.clone().filter(|_| own.is_empty()).unwrap_or(own));
        let taint = PlannedTaint { path, key, value, effect, is_sensitive: item.holds_sensitive() };
        let is_valid = taint.plain_effect().is_none_or(|effect| {
            ["noexecute", "noschedule", "prefernoschedule", "effectunspecified"].contains(&effect.as_str())
        });
        is_valid.then_some(taint)
    }

    /// The effect without regard to spelling: `NoExecute` on some clouds, `NO_EXECUTE` on others.
    fn plain_effect(&self) -> Option<String> {
        self.effect.as_ref().map(|effect| effect.replace('_', "").to_lowercase())
    }

    /// Whether it keeps new pods away, unless they tolerate it.
    pub fn repels(&self) -> bool {
        self.plain_effect().is_none_or(|effect| effect != "prefernoschedule")
    }

    /// A toleration may name the value, so another value is another taint.
    pub fn is_tolerated_like(&self, other: &PlannedTaint) -> bool {
        self.key.is_some() && self.value.is_some() && (&self.key, &self.value) == (&other.key, &other.value)
    }

    pub fn evicts(&self) -> Truth {
        self.plain_effect().map_or(Truth::Maybe, |effect| (effect == "noexecute").into())
    }
}

impl fmt::Display for PlannedTaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_sensitive {
            return f.write_str(HIDDEN);
        }
        let [key, value, effect] =
            [&self.key, &self.value, &self.effect].map(|part| part.as_deref().unwrap_or("(unknown)"));
        let equals = if value.is_empty() { "" } else { "=" };
        write!(f, "{key}{equals}{value}:{effect}")
    }
}
