//! Asks a live cluster through kubectl, so that every auth plugin works. It only lists.

use std::process::Command;
use std::time::Duration;

use jiff::Timestamp;

use super::error::DumpError;
use super::facts::{Facts, Kind};
use crate::input;
use crate::process::{self, ProcessError};

/// Claims are not asked for: each volume names its own.
const CORE: &str = "nodes,pods,persistentvolumes,poddisruptionbudgets.policy";
const REPLICAS: &str = "replicas.longhorn.io";

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error("could not be asked: kubectl {0}")]
    Kubectl(#[from] ProcessError),
    #[error("gave an answer that {0}")]
    Answer(#[from] DumpError),
}

pub fn query(context: &str, patience: Duration) -> Result<Facts, QueryError> {
    let taken_at = Some(Timestamp::now());
    let list = |resources: &str| {
        let mut kubectl = Command::new("kubectl");
        kubectl.arg(format!("--context={context}")).args(["get", resources, "--all-namespaces", "--output=json"]);
        process::output(&mut kubectl, patience, input::DUMP)
    };
    let parse = |printed: Result<Vec<u8>, ProcessError>| -> Result<Facts, QueryError> { Ok(super::read(&printed?)?) };
    let mut parts = vec![parse(list(CORE))?];
    let mut asked = [Kind::Nodes, Kind::Pods, Kind::Volumes, Kind::Budgets].to_vec();
    match list(REPLICAS) {
        // Without Longhorn there is no such type. Its volumes, should there be any, stay unlocated.
        Err(ProcessError::Failed(said)) if said.contains("doesn't have a resource type") => {}
        printed => {
            parts.push(parse(printed)?);
            asked.push(Kind::Replicas);
        }
    }
    Ok(Facts { taken_at, has_undated_part: false, asked: asked.into_iter().collect(), ..Facts::join(parts) })
}
