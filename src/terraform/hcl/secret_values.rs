//! The values that a configuration itself treats as a secret or a script.

use super::evaluation::{Evaluation, ModuleInstance};
use super::traced::Traced;
use crate::terraform::plan::{Address, Instance, Mode, is_secret_name};

/// Like the cloud-init data sources, it renders a script.
const TEMPLATE_FILE: &str = "template_file";

impl Evaluation {
    /// The variables that are sensitive, and the variables, locals and data sources that are named like a secret or a
    /// script, in every module. None if there are too many modules.
    pub fn secret_values(&self) -> Option<Vec<Traced>> {
        let mut values = Vec::new();
        for (calls, instance) in self.all_module_instances()? {
            let variables = instance.module.labels_of("variable").filter_map(|labels| labels.first());
            let secret = variables.filter(|name| is_secret_name(name) || self.is_sensitive(&instance, name));
            values.extend(secret.map(|name| self.variable(&instance, name)));
            let locals = instance.module.local_names().filter(|name| is_secret_name(name));
            values.extend(locals.map(|name| self.local(&instance, name)));
            values.extend(instance.module.labels_of("data").filter_map(|labels| self.script_source(&calls, labels)));
        }
        Some(values)
    }

    pub(super) fn is_sensitive(&self, instance: &ModuleInstance, variable: &str) -> bool {
        ["sensitive", "ephemeral"]
            .into_iter()
            .filter_map(|mark| instance.module.attribute(&["variable", variable], mark))
            .any(|mark| self.scope(instance, mark.file()).value(&mark.item().value).flag() != Some(false))
    }

    fn script_source(&self, calls: &[Instance], labels: &[String]) -> Option<Traced> {
        let [kind, name] = labels else { return None };
        let resource = Instance { name: name.clone(), key: None };
        let address = Address { modules: calls.to_vec(), mode: Mode::Data, kind: kind.clone(), resource };
        (is_secret_name(kind) || kind == TEMPLATE_FILE).then(|| self.settings(&address))?
    }
}
