//! Why a file is not cluster evidence. No message quotes it: pods hold secrets.

use crate::util::input::{InputError, Position};

const WITHOUT_LOGS: &str =
    "run kubectl cluster-info dump with --all-namespaces --output-directory DIR, and name that folder";

/// Each message completes a sentence about the file.
#[derive(Debug, thiserror::Error)]
pub enum DumpError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("is empty: the command that should have written it may have failed")]
    Empty,
    #[error("holds no JSON or YAML file with nodes, pods or volumes")]
    EmptyFolder,
    #[error("is an archive: unpack it, and name the folder or file that comes out")]
    Archive,
    #[error("holds no JSON or YAML object; it may be kubectl's table")]
    NoObjects,
    #[error("is neither JSON nor valid YAML at line {line}; it may be cut off, or have other text mixed in")]
    Yaml { line: u64 },
    #[error("is truncated: the YAML stops before its list's kind")]
    TruncatedYaml,
    #[error("has containers' logs between its lists: {WITHOUT_LOGS}")]
    Logs,
    #[error("has text that is not valid JSON after a list, at {0}. If that is a container's log, {WITHOUT_LOGS}")]
    TextAfterList(Position),
    #[error("has a whole list as item {item}: put the lists one after another, or each in a file of its own")]
    ListInList { item: usize },
    #[error("is truncated: the JSON stops at {0}")]
    Truncated(Position),
    #[error("is not a list of Kubernetes objects: a field before {0} is missing, repeated or of the wrong type")]
    Misshapen(Position),
    #[error("is not valid JSON at {0}")]
    Syntax(Position),
    #[error("is a Terraform plan, not cluster evidence")]
    Plan,
    #[error("holds no nodes, pods or volumes from kubectl, and is no poolguard snapshot")]
    NoList,
    #[error("is only one page of a longer list")]
    OnePage,
    #[error("has a kind in item {item} that is not spelt as Kubernetes spells it")]
    MisspeltKind { item: usize },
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
