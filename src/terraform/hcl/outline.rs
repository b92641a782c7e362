//! What a folder's files say of its place in a repository.

use std::path::PathBuf;

use super::Sources;
use super::file::FileOwner;
use super::module::{FoundAttribute, source_files};
use crate::terraform::plan::{Maker, is_local_source};

pub struct Outline {
    /// The folders that it calls as modules.
    pub called: Vec<PathBuf>,
    /// Whether it says where state is kept or how a provider logs in, as only a root should.
    pub is_configured: bool,
    pub keeps_state: bool,
    pub resource_types: Vec<String>,
    /// Whether it may declare more than was read: it calls an installed module, or has a file that was not parsed.
    pub is_partial: bool,
}

impl Sources {
    pub fn outline(&self) -> Outline {
        let module = self.module(&self.folder, FileOwner::User, Maker::default());
        let sources: Vec<FoundAttribute> = module
            .labels_of("module")
            .filter_map(|labels| module.attribute(&["module", labels.first()?], "source"))
            .collect();
        let local =
            sources.iter().filter_map(|source| source.item().value.as_str()).filter(|source| is_local_source(source));
        let keeps_state = module
            .all(&["terraform"])
            .iter()
            .any(|settings| settings.item().body.has_blocks("backend") || settings.item().body.has_blocks("cloud"));
        Outline {
            called: local.clone().filter_map(|source| std::fs::canonicalize(self.folder.join(source)).ok()).collect(),
            is_configured: keeps_state || module.labels_of("provider").next().is_some(),
            keeps_state,
            resource_types: module.labels_of("resource").filter_map(|labels| labels.first().cloned()).collect(),
            is_partial: local.count() < module.labels_of("module").count()
                || module.files.len() < source_files(&self.folder, Maker::default()).len(),
        }
    }
}
