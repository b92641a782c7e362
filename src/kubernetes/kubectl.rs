//! Asks a live cluster through kubectl, so that every auth plugin works. It only lists.

use std::process::Command;
use std::thread;
use std::time::Duration;

use jiff::Timestamp;

use super::error::DumpError;
use super::facts::{Facts, Kind};
use crate::profiles::storage::{ListedKind, STORAGE};
use crate::util::input;
use crate::util::process::{self, ProcessError};

const CORE: &str = "nodes,pods,persistentvolumes,poddisruptionbudgets.policy";
pub const CLAIMS: &str = "persistentvolumeclaims";

/// kubectl refuses a whole request for one kind that is missing, so each other kind has its own.
const AT_ONCE: usize = 7;

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error("could not be asked: kubectl {0}")]
    Kubectl(#[from] ProcessError),
    #[error("gave an answer that {0}")]
    HttpResponse(#[from] DumpError),
}

/// Whether a role that may not list the resource is an error, leaves a doubt, or does neither.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Required,
    Optional,
    Extra,
}

struct Kubectl<'a> {
    context: &'a str,
    patience: Duration,
}

/// `announce` is told what is being listed.
pub fn query(context: &str, patience: Duration, announce: impl Fn(&str)) -> Result<Facts, QueryError> {
    let (taken_at, cluster) = (Some(Timestamp::now()), Kubectl { context, patience });
    announce("nodes, pods and volumes");
    let mut parts = vec![super::read(cluster.get(CORE, &[])?.as_slice())?, cluster.list(CLAIMS, &[], Need::Optional)?];
    announce("the objects of storage systems");
    for kinds in STORAGE.kinds.chunks(AT_ONCE) {
        parts.extend(cluster.list_together(kinds)?);
    }
    let mut facts = Facts { taken_at, has_undated_part: false, ..Facts::join(parts) };
    facts.asked.extend([Kind::Nodes, Kind::Pods, Kind::Volumes, Kind::Budgets]);
    facts.asked.extend(facts.listed.remove(CLAIMS).then_some(Kind::Claims));
    Ok(facts)
}

impl Kubectl<'_> {
    fn get(&self, resources: &str, apps: &[String]) -> Result<Vec<u8>, ProcessError> {
        let mut kubectl = Command::new("kubectl");
        kubectl.arg(format!("--context={}", self.context)).args([
            "get",
            resources,
            "--all-namespaces",
            "--output=json",
        ]);
        kubectl.args((!apps.is_empty()).then(|| format!("--selector=app in ({})", apps.join(","))));
        process::output(&mut kubectl, self.patience, input::DUMP)
    }

    fn list(&self, resource: &str, apps: &[String], need: Need) -> Result<Facts, QueryError> {
        let named = [resource.to_owned()].into();
        match self.get(resource, apps) {
            Err(ProcessError::Failed(said)) if said.contains("doesn't have a resource type") => Ok(Facts::default()),
            Err(ProcessError::Failed(said)) if said.contains("forbidden") && need == Need::Optional => {
                Ok(Facts { forbidden: named, ..Facts::default() })
            }
            Err(ProcessError::Failed(said)) if said.contains("forbidden") && need == Need::Extra => {
                Ok(Facts::default())
            }
            printed => Ok(Facts { listed: named, ..super::read(printed?.as_slice())? }),
        }
    }

    fn list_together(&self, kinds: &[ListedKind]) -> Result<Vec<Facts>, QueryError> {
        let list = |kind: &ListedKind| {
            let need = match () {
                _ if kind.required => Need::Required,
                _ if kind.extra => Need::Extra,
                _ => Need::Optional,
            };
            self.list(&kind.resource, &kind.apps, need)
        };
        thread::scope(|scope| {
            let running: Vec<_> = kinds.iter().map(|kind| scope.spawn(move || list(kind))).collect();
            running.into_iter().map(|one| one.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }
}
