//! Why an input is not a plan that can be checked. No message quotes the input.

use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde_json::error::Category;

use super::tree::TreeError;
use crate::util::input::{InputError, Position};

/// Each message completes a sentence about the input.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Other(WrongInput),
    #[error("is empty: the command that should have written it may have failed")]
    Empty,
    #[error("is truncated: the JSON stops at {0}")]
    Truncated(Position),
    #[error("does not have the shape of a plan: a field before {0} is missing, repeated or of the wrong type")]
    Misshapen(Position),
    #[error("is not valid JSON at {0}")]
    Syntax(Position),
    #[error("has a broken string, or modules over the nesting limit of 128 levels, at {0}")]
    Unbuildable(Position),
    #[error("has a format_version other than \"0.x\" and \"1.x\"")]
    FormatVersion,
    #[error("is an errored plan: planning failed part-way, so changes are missing from it")]
    Errored,
    #[error("plans resources but has no resource_changes, so it was edited or filtered")]
    Filtered,
    #[error("has {flaw}, at {address}")]
    Malformed { address: String, flaw: Flaw },
    #[error("has {0} where a secret may be, so its copies could not be hidden")]
    UnreadSecret(TreeError),
    #[error("holds more sensitive text than poolguard can keep hidden")]
    TooManySecrets,
}

/// What is wrong with one entry of `resource_changes`.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("no list of actions")]
    NoActions,
    #[error("an action that this version of poolguard does not know")]
    UnknownAction,
    #[error("an update without both its old and its new values")]
    OneSidedUpdate,
    #[error("YAML that does not parse, in {0}")]
    Yaml(String),
    #[error("replace_paths that are not paths")]
    ReplacePaths,
    #[error(transparent)]
    Tree(#[from] TreeError),
}

/// What users pass in place of a plan.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum WrongInput {
    #[error("is a saved binary plan")]
    SavedPlan,
    #[error("is an encrypted binary plan or state")]
    Encrypted,
    #[error("is a bookmark for a remote binary plan")]
    Bookmark,
    #[error("is the log stream of `plan -json`, which has no attribute values")]
    LogStream,
    #[error("is a state file, not a plan")]
    StateFile,
    #[error("is state: `show -json` was run without a plan file")]
    ShownState,
    #[error("is an empty state: `show -json` was run without a plan file")]
    EmptyState,
    #[error("is the output of `validate -json`")]
    Validation,
    #[error("is HCP Terraform's redacted rendering; its json-output is the plan")]
    Redacted,
    #[error("is the output of `providers schema -json`")]
    Schema,
    #[error("is GitLab's summary of a plan, which holds only counts")]
    Summary,
    #[error("is a poolguard report")]
    Report,
    #[error("is a Kubernetes dump, which goes to --cluster")]
    Dump,
    #[error("is a poolguard snapshot, which goes to --cluster")]
    Snapshot,
    #[error("has lines from the setup-terraform wrapper around the plan")]
    Wrapped,
    #[error("has log lines or other text mixed in with the plan")]
    Mixed,
    #[error("has no planned_values, so it is not a whole plan")]
    NoPlannedValues,
    #[error("has no format_version, so it is not a plan")]
    NoFormatVersion,
    #[error("is JSON, but not an object as a plan is")]
    NotAnObject,
    #[error("holds NUL bytes: it is damaged, or UTF-16 without a byte-order mark")]
    NulBytes,
    #[error("is plain text, such as `terraform plan` prints, not JSON")]
    PlainText,
}

/// The top-level keys that give a JSON object away. The first row that fits names it.
const TELLING_KEYS: &[(&[&str], WrongInput)] = &[
    (&["encrypted_data"], WrongInput::Encrypted),
    (&["remote_plan_format"], WrongInput::Bookmark),
    (&["@level"], WrongInput::LogStream),
    (&["lineage", "serial"], WrongInput::StateFile),
    (&["format_version", "values"], WrongInput::ShownState),
    (&["format_version", "valid"], WrongInput::Validation),
    (&["plan_format_version"], WrongInput::Redacted),
    (&["provider_schemas"], WrongInput::Schema),
    (&["create", "update", "delete"], WrongInput::Summary),
    (&["schema_version", "findings"], WrongInput::Report),
    (&["apiVersion", "kind"], WrongInput::Dump),
    (&["poolguard_snapshot"], WrongInput::Snapshot),
];

impl PlanError {
    /// Whether `terraform show -json` would turn this input into a plan.
    pub fn is_saved_plan(&self) -> bool {
        matches!(self, PlanError::Other(WrongInput::SavedPlan | WrongInput::Encrypted | WrongInput::Bookmark))
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            _ if self.is_saved_plan() => {
                "name the file as an argument, or convert it with: terraform show -json tfplan > plan.json"
            }
            PlanError::Other(WrongInput::Wrapped) => {
                "use setup-terraform v3 or set terraform_wrapper: false, then run: terraform show -json tfplan > plan.json"
            }
            PlanError::Other(WrongInput::Mixed) => {
                "keep standard error out of the file (no 2>&1): terraform show -json tfplan > plan.json, or terragrunt run --all --json-out-dir DIR -- plan"
            }
            PlanError::Malformed { flaw: Flaw::Yaml(_), .. } => "mend the manifest's YAML, and plan again",
            PlanError::FormatVersion => "pass the output of terraform show -json unchanged, or upgrade poolguard",
            PlanError::Errored => {
                "mend what terraform plan reported, then run: terraform plan -out tfplan && terraform show -json tfplan > plan.json"
            }
            PlanError::Input(InputError::TooLarge(_) | InputError::OutOfMemory(_)) => {
                "check that this is the output of terraform show -json, or plan the configuration in parts"
            }
            _ => "make the right file with: terraform plan -out tfplan && terraform show -json tfplan > plan.json",
        }
    }

    /// For a JSON object, at the start of `rest`, that lacks the keys of a plan.
    pub(super) fn other_json(rest: &str) -> PlanError {
        let keys = top_level_keys(rest);
        PlanError::Other(told_by(&keys).unwrap_or(match (keys.contains_key("format_version"), keys.len()) {
            (true, 1) => WrongInput::EmptyState,
            (true, _) => WrongInput::NoPlannedValues,
            (false, _) => WrongInput::NoFormatVersion,
        }))
    }

    /// For input that failed to parse at the document which starts `rest`.
    pub(super) fn unparsed(whole: &str, rest: &str, error: &serde_json::Error) -> PlanError {
        let is_object = rest.trim_start().starts_with('{');
        let is_json = serde_json::from_str::<IgnoredAny>(rest).is_ok();
        let wrong = match told_by(&top_level_keys(rest)) {
            _ if is_json && !is_object => WrongInput::NotAnObject,
            Some(known) => known,
            None if whole.starts_with("[command]") => WrongInput::Wrapped,
            None if !is_object && whole.contains("\n::debug::") => WrongInput::Wrapped,
            None if !is_object && whole.contains("\"planned_values\"") => WrongInput::Mixed,
            None if whole.contains('\0') => WrongInput::NulBytes,
            None if !is_object => WrongInput::PlainText,
            None => {
                let position = Position::of(error);
                return match error.classify() {
                    Category::Eof => PlanError::Truncated(position),
                    Category::Data => PlanError::Misshapen(position),
                    _ if is_json => PlanError::Unbuildable(position),
                    _ => PlanError::Syntax(position),
                };
            }
        };
        PlanError::Other(wrong)
    }
}

fn told_by(keys: &HashMap<String, IgnoredAny>) -> Option<WrongInput> {
    let has_all = |wanted: &[&str]| wanted.iter().all(|key| keys.contains_key(*key));
    TELLING_KEYS.iter().find(|(wanted, _)| has_all(wanted)).map(|(_, input)| *input)
}

fn top_level_keys(json: &str) -> HashMap<String, IgnoredAny> {
    serde_json::Deserializer::from_str(json).into_iter().next().and_then(Result::ok).unwrap_or_default()
}
