//! What `poolguard init` finds in a repository, and the files that it proposes.

mod command;
mod gitlab;
mod job;
mod locks;
mod pipeline;
mod survey;

pub use command::run;
pub use pipeline::Ci;
use survey::{Omission, Survey, Tool};

use crate::util::input::CONFIG_FILE;

pub const ROLE_FILE: &str = "poolguard-cluster-role.yaml";

/// A file to write, with its path from the top of the repository.
pub struct Proposal {
    pub path: &'static str,
    pub text: String,
    /// What is left for the user to do with it.
    pub next: Vec<String>,
}

pub fn proposals(survey: &Survey, systems: &[Ci]) -> Vec<Proposal> {
    let settings = Proposal {
        path: CONFIG_FILE,
        text: include_str!("../../../templates/init/poolguard.toml").to_owned(),
        next: Vec::new(),
    };
    let role = Proposal {
        path: ROLE_FILE,
        text: include_str!("../../../deploy/cluster-role.yaml").to_owned(),
        next: vec![
            "To have findings name the volumes and pods at stake, give the pipeline this read-only role. Then set its kube context.".to_owned(),
            format!("  kubectl apply -f {ROLE_FILE}"),
            "  kubectl create clusterrolebinding poolguard --clusterrole poolguard --user THE-PIPELINES-USER".to_owned(),
        ],
    };
    [settings].into_iter().chain(systems.iter().flat_map(|system| system.pipeline(survey))).chain([role]).collect()
}
