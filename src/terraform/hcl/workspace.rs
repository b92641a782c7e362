//! The value of `terraform.workspace`, which a plan does not state.

use std::rc::Rc;

use hcl_edit::expr::{Traversal, TraversalOperator};
use hcl_edit::structure::Block;
use hcl_edit::visit::{self, Visit};

use super::evaluation::Evaluation;
use super::file::FileOwner;
use super::traced::{PlaceRole, TracePlace, Traced, TracedValue};
use crate::terraform::plan::{Address, Value};
use crate::util::grouping::distinct_by;
use crate::util::input;

pub const NAME: &str = "terraform.workspace";
pub const DEFAULT: &str = "default";
/// Each is tried in an evaluation of its own.
const MOST_NAMES: usize = 16;

/// Some resources as the plan has them, against which each workspace is held.
pub type Samples = Rc<[(Address, Value)]>;

pub fn is_workspace(place: &TracePlace) -> bool {
    place.role == PlaceRole::Outside && &*place.name == NAME
}

impl Evaluation {
    /// The one that was named. Or else one that explains the plan: the selected one, or the only one.
    pub fn workspace(&self) -> Option<&str> {
        self.workspace
            .get_or_init(|| self.sources.stage.workspace.clone().or_else(|| self.explaining_workspace()))
            .as_deref()
    }

    /// Where the workspace is a key of `other`, or is compared with it, that names workspaces.
    pub(super) fn note_workspaces(&self, key: &Traced, other: &Traced) {
        if key.is_unknown() && key.trail.first().is_some_and(is_workspace) {
            let mut names = self.workspace_names.borrow_mut();
            match &other.shape {
                TracedValue::Map(table) => names.extend(table.keys().take(MOST_NAMES).cloned()),
                _ => names.extend(other.text()),
            }
        }
    }

    /// The one that `terraform workspace select` last chose in the root.
    pub(super) fn selected_workspace(&self) -> Option<String> {
        let file = self.sources.folder().join(&self.sources.data_folder).join("environment");
        let text = input::read_text(Some(&file).filter(|file| file.is_file())?, input::SOURCE).ok()?;
        Some(text.trim().to_owned()).filter(|name| !name.is_empty() && name != DEFAULT)
    }

    /// Whether the user's files read `terraform.workspace`, or let a remote backend have several workspaces.
    pub(super) fn uses_workspaces(&self) -> bool {
        let instances = self.all_module_instances().unwrap_or_default();
        let files = instances.iter().flat_map(|(_, instance)| &instance.module.files);
        let own = distinct_by(files.filter(|file| file.owner == FileOwner::User), |file| file.path());
        let mut usage = WorkspaceUsage(false);
        own.iter().filter(|file| file.text().contains("workspace")).for_each(|file| usage.visit_body(&file.body));
        usage.0
    }

    /// The workspaces that the configuration tells apart.
    pub fn named_workspaces(&self) -> Vec<String> {
        let unsettled = self.in_workspace(None);
        unsettled.all_settings();
        Vec::from_iter(unsettled.workspace_names.take())
    }

    fn explaining_workspace(&self) -> Option<String> {
        let unsettled = self.in_workspace(None);
        let least = unsettled.differences(&self.samples);
        let mut names = unsettled.workspace_names.take();
        let explains = |name: &String| {
            let settled = self.in_workspace(Some(name.clone()));
            settled.decides(&self.samples, &unsettled) && settled.differences(&self.samples) <= least
        };
        let selected = self.selected_workspace().filter(explains);
        if selected.is_some() || names.is_empty() {
            return selected;
        }
        // It stands for every workspace that the files do not name.
        names.insert(DEFAULT.to_owned());
        let mut explaining = names.into_iter().take(MOST_NAMES).filter(explains);
        explaining.next().filter(|_| explaining.next().is_none())
    }

    /// A table that lacks a workspace fails there, and so sets nothing.
    fn decides(&self, samples: &Samples, unsettled: &Evaluation) -> bool {
        let failures = |evaluation: &Evaluation| -> usize {
            samples
                .iter()
                .filter_map(|(address, _)| evaluation.settings(address))
                .map(|settings| missing_in(&settings))
                .sum()
        };
        failures(self) <= failures(unsettled)
    }

    fn differences(&self, samples: &Samples) -> usize {
        let of_sample = |(address, planned): &(Address, Value)| {
            usize::from(self.declares(address) == Some(false))
                + self.settings(address).map_or(0, |settings| settings.differences(planned))
        };
        samples.iter().map(of_sample).sum()
    }
}

fn missing_in(value: &Traced) -> usize {
    usize::from(value.is_missing()) + value.children().map(missing_in).sum::<usize>()
}

struct WorkspaceUsage(bool);

impl Visit for WorkspaceUsage {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        let is_workspace =
            |step: &TraversalOperator| matches!(step, TraversalOperator::GetAttr(name) if name.as_str() == "workspace");
        self.0 |= traversal.expr.as_variable().is_some_and(|root| root.as_str() == "terraform")
            && traversal.operators.iter().any(|step| is_workspace(step));
        visit::visit_traversal(self, traversal);
    }

    fn visit_block(&mut self, block: &Block) {
        self.0 |= block.has_ident("workspaces") && !block.body.has_attribute("name");
        visit::visit_block(self, block);
    }
}
