//! The value of `terraform.workspace`, which a plan does not state.

use std::rc::Rc;

use super::evaluation::Evaluation;
use super::traced::{PlaceRole, TracePlace, Traced, TracedValue};
use crate::terraform::plan::{Address, Value};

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
    /// The one that was named, or else the only one that explains the plan.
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
        if names.is_empty() {
            return None;
        }
        // It stands for every workspace that the files do not name.
        names.insert(DEFAULT.to_owned());
        let explains = |name: &String| {
            let settled = self.in_workspace(Some(name.clone()));
            settled.decides(&self.samples, &unsettled) && settled.differences(&self.samples) <= least
        };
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
