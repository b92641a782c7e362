//! Why a file is not cluster evidence. No message quotes it: pods hold secrets.

use crate::util::input::{InputError, Position};

/// Each message completes a sentence about the file.
#[derive(Debug, thiserror::Error)]
pub enum DumpError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("is empty: the command that should have written it may have failed")]
    Empty,
    #[error("is not a JSON object; it may be YAML or kubectl's table")]
    NotAnObject,
    #[error("is truncated: the JSON stops at {0}")]
    Truncated(Position),
    #[error("is not a list of Kubernetes objects: a field before {0} is missing, repeated or of the wrong type")]
    Misshapen(Position),
    #[error("is not valid JSON at {0}")]
    Syntax(Position),
    #[error("is a Terraform plan, not cluster evidence")]
    Plan,
    #[error("is neither a list from kubectl nor a poolguard snapshot")]
    NoList,
    #[error("is only one page of a longer list")]
    OnePage,
    #[error("has no kind in item {item}")]
    NoKind { item: usize },
    #[error("has a field that is missing or of the wrong type in item {item}, a {kind}")]
    BadItem { item: usize, kind: String },
    #[error("is a snapshot of format {format}, which this poolguard does not read; upgrade it")]
    NewerSnapshot { format: u32 },
    #[error("is a damaged snapshot: a field is missing or of the wrong type")]
    DamagedSnapshot,
    #[error("is a snapshot that has lost its taken_at")]
    UndatedSnapshot,
}
