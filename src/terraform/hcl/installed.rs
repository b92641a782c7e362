//! Where `init` put the modules that it installed.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::evaluation::Evaluation;
use super::terragrunt;
use crate::terraform::plan::Instance;
use crate::util::input;

/// The folder of each module, by its dotted call path.
#[derive(Default)]
pub struct Installed(HashMap<String, PathBuf>);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<Record>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    dir: String,
}

impl Installed {
    pub fn read(evaluation: &Evaluation) -> Installed {
        let sources = &evaluation.sources;
        let working_folder = terragrunt::layout(evaluation).and_then(|layout| layout.working_folder);
        let working_folder = working_folder.as_deref().unwrap_or(sources.folder());
        let file = Some(working_folder.join(&sources.data_folder).join("modules/modules.json"));
        let text = file.filter(|file| file.is_file()).and_then(|file| input::read_text(&file, input::SOURCE).ok());
        let Some(manifest) = text.and_then(|text| serde_json::from_str::<Manifest>(&text).ok()) else {
            return Installed::default();
        };
        Installed(manifest.modules.into_iter().map(|record| (record.key, working_folder.join(record.dir))).collect())
    }

    pub fn folder(&self, calls: &[Instance]) -> Option<PathBuf> {
        let names: Vec<&str> = calls.iter().map(|call| call.name.as_str()).collect();
        self.0.get(&names.join(".")).cloned()
    }
}
