//! Where a root variable gets its value, and what a variable's type adds to a value.

use std::collections::HashSet;
use std::path::PathBuf;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ObjectKey};

use super::evaluation::{Evaluation, ModuleInstance};
use super::expression::NameScope;
use super::fit::Fit;
use super::traced::{PlaceRole, TracePlace, Traced, TracedValue};
use super::variable_files::{self, Assignments, read};
use super::{functions, terragrunt};

/// How the root's variables got their values. A plan does not say which files were read, so each is
/// held against the plan's values. Edited copies of the files then go by what the originals showed.
#[derive(Clone, Default)]
pub struct Provenance {
    /// The files that `-var-file` must have named.
    pub named: Vec<PathBuf>,
    /// The variables whose written value is known to be the one that counts.
    confirmed: HashSet<String>,
}

#[derive(Default)]
pub struct Assigned {
    pub values: Assignments,
    pub provenance: Provenance,
}

impl Assigned {
    pub fn read(evaluation: &Evaluation, root: &ModuleInstance, known: Option<&Provenance>) -> Assigned {
        let automatic = variable_files::automatic(evaluation.sources.folder());
        let mut values = terragrunt::inputs(evaluation);
        values.extend(automatic.iter().filter(|path| path.is_file()).flat_map(|path| read(path, evaluation, root)));
        let found = || Provenance { named: files_that_were_named(evaluation, root, &values), ..Provenance::default() };
        let provenance = known.cloned().unwrap_or_else(found);
        let named: Vec<Assignments> = provenance.named.iter().map(|path| read(path, evaluation, root)).collect();
        for (name, value) in named.iter().flatten() {
            // Of two files that were only inferred, nothing says which came last.
            let is_settled = !evaluation.sources.stage.var_files.is_empty()
                || named.iter().filter(|file| file.contains_key(name)).count() == 1;
            values.insert(name.clone(), if is_settled { value.clone() } else { Traced::default() });
        }
        Assigned { values, provenance }
    }

    pub fn provenance(&self, evaluation: &Evaluation, root: &ModuleInstance) -> Provenance {
        let is_written = |name: &&String| of_root(evaluation, root, name, self).places().next().is_some();
        let confirmed = evaluation.inputs.variables.keys().filter(is_written).cloned().collect();
        Provenance { confirmed, ..self.provenance.clone() }
    }
}

fn files_that_were_named(evaluation: &Evaluation, root: &ModuleInstance, assigned: &Assignments) -> Vec<PathBuf> {
    let (planned, folder, given) =
        (&evaluation.inputs.variables, evaluation.sources.folder(), &evaluation.sources.stage.var_files);
    if !given.is_empty() {
        return given.clone();
    }
    let is_explained = |name: &String| {
        let written = assigned_or_default(evaluation, root, name, assigned);
        !written.is_unknown() && written.fit(&planned[name]) > Fit::Differs
    };
    let unexplained: Vec<&String> = planned.keys().filter(|name| !is_explained(name)).collect();
    if unexplained.is_empty() {
        return Vec::new();
    }
    let was_read = |path: &PathBuf| {
        let file = read(path, evaluation, root);
        // An empty map fits any, so it is no sign that its file was read.
        let explains = |name: &&String| {
            file.get(*name).is_some_and(|value| value.fit(&planned[*name]) == Fit::Same || value.size() > 0)
        };
        let agrees = |(name, value): (&String, &Traced)| {
            planned.get(name).is_none_or(|planned| value.fit(planned) > Fit::Differs)
        };
        unexplained.iter().any(explains) && file.iter().all(agrees)
    };
    let inside = Vec::from_iter(variable_files::below(folder).into_iter().filter(&was_read));
    if !inside.is_empty() {
        return inside;
    }
    // A file elsewhere may be another root's, so it has to be the only one, and to set nothing that this root lacks.
    let is_all_declared = |path: &PathBuf| read(path, evaluation, root).keys().all(|name| planned.contains_key(name));
    let outside = Vec::from_iter(variable_files::outside(folder).into_iter().filter(&was_read).filter(is_all_declared));
    if outside.len() == 1 { outside } else { Vec::new() }
}

/// The value of a root variable. The plan has the last word.
pub fn of_root(evaluation: &Evaluation, root: &ModuleInstance, name: &str, all: &Assigned) -> Traced {
    let written = assigned_or_default(evaluation, root, name, &all.values);
    let planned = evaluation.inputs.variables.get(name).filter(|_| !all.provenance.confirmed.contains(name));
    let Some(planned) = planned else { return written };
    let value = match (written.fit(planned), written.trail.last()) {
        _ if written.is_unknown() => written.reshaped(planned.into()),
        (Fit::Differs, Some(place)) if all.values.contains_key(name) => {
            Traced::from(planned).through(TracePlace { role: PlaceRole::Overruled, is_whole: false, ..place.clone() })
        }
        (Fit::Differs, _) => planned.into(),
        // A null default says nothing against any value.
        (Fit::Open, _) if written.is_unset() || written.size() == 0 => planned.into(),
        _ => return written,
    };
    match root.module.all(&["variable", name]).first() {
        Some(block) if value.places().next().is_none() => {
            let range = block.item().span().unwrap_or_default();
            value.through(TracePlace {
                is_whole: false,
                ..TracePlace::new(&block.file, range, "", None, PlaceRole::Outside)
            })
        }
        _ => value,
    }
}

fn assigned_or_default(evaluation: &Evaluation, root: &ModuleInstance, name: &str, assigned: &Assignments) -> Traced {
    assigned.get(name).cloned().unwrap_or_else(|| default(evaluation, root, name))
}

pub fn default(evaluation: &Evaluation, module_instance: &ModuleInstance, name: &str) -> Traced {
    let Some(default) = module_instance.module.attribute(&["variable", name], "default") else {
        return Traced::default();
    };
    let value = evaluation.scope(module_instance, default.file()).value(&default.item().value);
    value.through(TracePlace {
        name: name.into(),
        ..TracePlace::of(default.file(), default.item(), PlaceRole::Variable)
    })
}

/// `value` as the variable holds it: with the defaults of its type, and with sets where that has them.
pub fn conformed(evaluation: &Evaluation, module_instance: &ModuleInstance, name: &str, value: Traced) -> Traced {
    let setting = |setting| module_instance.module.attribute(&["variable", name], setting);
    let refuses_null = setting("nullable").is_some_and(|nullable| nullable.item().value.as_bool() == Some(false));
    let value = if refuses_null && value.is_unset() { default(evaluation, module_instance, name) } else { value };
    match setting("type") {
        Some(kind) => conform(&evaluation.scope(module_instance, kind.file()), &kind.item().value, value),
        None => value,
    }
}

fn conform(scope: &NameScope<'_>, kind: &Expression, value: Traced) -> Traced {
    let Some((constructor, Some(inner))) = kind.as_func_call().map(|call| (call.name.name.as_str(), call.args.get(0)))
    else {
        let converted = kind.as_variable().and_then(|kind| match kind.as_str() {
            "string" => value.text().map(|text| TracedValue::Text(text.into())),
            "number" => value.number().map(TracedValue::Number),
            "bool" => value.flag().map(TracedValue::Bool),
            _ => None,
        });
        return converted.map_or(value.clone(), |shape| value.reshaped(shape.into()));
    };
    let each = |part: &Traced| conform(scope, inner, part.clone());
    match (constructor, &value.shape) {
        _ if !scope.evaluation.spend(value.size()) => Traced::default(),
        ("optional", _) => conform(scope, inner, or_default(scope, kind, value)),
        ("list", _) if value.has_unknown_order() => value.reshaped(Traced::default()),
        ("list", TracedValue::List(items) | TracedValue::Set(items)) => {
            value.reshaped(Traced::list(items.iter().map(each)))
        }
        ("set", TracedValue::List(items) | TracedValue::Set(items)) => {
            functions::to_set(&value.reshaped(Traced::list(items.iter().map(each)))).unwrap_or_default()
        }
        ("map", TracedValue::Map(map)) => {
            value.reshaped(Traced::map(map.iter().map(|(key, part)| (key.clone(), each(part)))))
        }
        ("object", TracedValue::Map(map)) => {
            let fields = inner.as_object().into_iter().flat_map(|fields| fields.iter());
            value.reshaped(Traced::map(fields.filter_map(|(key, kind)| {
                let name = match key {
                    ObjectKey::Ident(name) => name.as_str(),
                    ObjectKey::Expression(name) => name.as_str()?,
                };
                let given = map.get(name).cloned().unwrap_or(TracedValue::Null.into());
                Some((name.to_owned(), conform(scope, kind.expr(), given)))
            })))
        }
        _ => value,
    }
}

/// `value`, or the default that `optional(type, default)` gives for it.
fn or_default(scope: &NameScope<'_>, optional: &Expression, value: Traced) -> Traced {
    let default = optional.as_func_call().and_then(|call| call.args.get(1)).filter(|_| value.is_unset());
    let Some(default) = default else { return value };
    let range = default.span().unwrap_or_default();
    let place = TracePlace::new(scope.file, range, "", Some(default), PlaceRole::Variable);
    scope.value(default).through(place)
}
