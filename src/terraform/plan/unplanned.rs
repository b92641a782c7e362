//! The resources that state has and the plan leaves out, as it does under `-target`.

use std::collections::HashSet;

use super::address::Address;
use super::document::{ResourceMode, StateModule, StateResource};
use super::resource::provider_of;
use super::{Action, Flaw, Plan, PlanError, Reason, Resource, Secrets, tree};

impl<'a> Plan<'a> {
    /// OpenTofu and older versions of Terraform do not say whether a plan is complete.
    fn unplanned(&self) -> Vec<&StateResource<'a>> {
        let state = self.document.prior_state.as_ref().and_then(|state| state.values.as_ref());
        let Some(state) = state.filter(|_| self.document.complete != Some(true)) else { return Vec::new() };
        let planned: HashSet<&str> = self.document.changes().map(|entry| &*entry.address).collect();
        let mut all = Vec::new();
        collect(&state.root_module, &mut all);
        all.retain(|resource| resource.mode == ResourceMode::Managed && !planned.contains(&*resource.address));
        all
    }

    pub fn unplanned_types(&self) -> HashSet<&str> {
        self.unplanned().into_iter().map(|resource| &*resource.kind).collect()
    }

    /// Those of the wanted types, each as a resource that does not change.
    pub fn select_unplanned(
        &self,
        secrets: &Secrets,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Resource>, PlanError> {
        let wanted = self.unplanned().into_iter().filter(|resource| is_wanted(&resource.kind));
        wanted.map(|resource| read(resource, secrets)).collect()
    }
}

fn collect<'s, 'a>(module: &'s StateModule<'a>, all: &mut Vec<&'s StateResource<'a>>) {
    all.extend(&module.resources);
    module.child_modules.iter().for_each(|child| collect(child, all));
}

fn read(resource: &StateResource<'_>, secrets: &Secrets) -> Result<Resource, PlanError> {
    let malformed = |error| PlanError::Malformed { address: resource.address.to_string(), flaw: Flaw::from(error) };
    let mut values = tree::of(resource.values).map_err(malformed)?;
    values.mark_sensitive(&tree::of(resource.sensitive_values).map_err(malformed)?);
    secrets.conceal_in(&mut values);
    Ok(Resource {
        address: resource.address.to_string(),
        parsed_address: Address::parse(&resource.address),
        kind: resource.kind.to_string(),
        provider: provider_of("", &resource.kind).to_owned(),
        action: Action::Keep,
        reason: Reason::Unstated,
        deposed: None,
        importing: false,
        before: values.clone(),
        after: values,
        replace_paths: Vec::new(),
        before_refresh: None,
        declared: Default::default(),
        held_in: None,
    })
}
