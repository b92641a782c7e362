//! One stage of one root, which a pipeline plans and checks in a job of its own.

use std::path::Path;

use walkdir::WalkDir;

use crate::terraform::hcl;
use crate::util::paths::relative;
use crate::util::text;

const BACKEND_ENDINGS: [&str; 5] = ["tfbackend", "hcl", "conf", "config", "tfvars"];

pub struct Job {
    /// Also the key of its comment.
    pub name: String,
    pub root: String,
    /// From the root, as is the backend's file.
    pub var_files: Vec<String>,
    pub backend_config: Option<String>,
    pub workspace: Option<String>,
    /// Whether its root has other stages, and nothing was found that gives this one a state of its own.
    pub shares_state: bool,
}

/// `name` is the root's path from the top.
pub fn of_root(root: &Path, name: &str) -> Vec<Job> {
    let stages = hcl::stages_of(root);
    let job = |(stage_name, stage): (&String, &hcl::Stage)| {
        let backend_config = backend_file(root, stage_name);
        Job {
            name: match (name, stage_name.as_str()) {
                (root, "") => root.to_owned(),
                (".", stage) => stage.to_owned(),
                (root, stage) => format!("{root} {stage}"),
            },
            root: name.to_owned(),
            var_files: stage.var_files.iter().map(|file| relative(file, root)).collect(),
            shares_state: stages.len() > 1 && backend_config.is_none() && stage.workspace.is_none(),
            backend_config,
            workspace: stage.workspace.clone(),
        }
    };
    stages.iter().map(job).collect()
}

/// The one file whose path has the word "backend", and that is named after the stage or is in a folder that is.
fn backend_file(root: &Path, stage: &str) -> Option<String> {
    let walk = WalkDir::new(root).max_depth(3).into_iter();
    let entries = walk
        .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.'))
        .flatten();
    let files = entries.filter(|entry| {
        entry.path().extension().is_some_and(|ending| BACKEND_ENDINGS.iter().any(|own| ending == *own))
    });
    let is_its_name = |part: &str| {
        text::words(part).filter(|word| !["backend", "config"].contains(&word.as_str())).eq(text::words(stage))
    };
    let names_stage = |path: &String| path.split(['/', '.']).any(is_its_name);
    let mut found = files
        .map(|entry| relative(entry.path(), root))
        .filter(|path| path.contains("backend") && (stage.is_empty() || names_stage(path)));
    found.next().filter(|_| found.next().is_none())
}

/// Whether a pipeline reads it as nothing but a name.
pub fn is_plain(name: &str) -> bool {
    !name.starts_with('-') && name.chars().all(|c| c.is_alphanumeric() || " ./_-+@,=".contains(c))
}

impl Job {
    /// A pipeline keeps its files in one list, which spaces divide.
    pub fn is_plain(&self) -> bool {
        let mut words = self.var_files.iter().chain(&self.backend_config).chain(&self.workspace);
        is_plain(&self.name) && words.all(|word| is_plain(word) && !word.contains(' '))
    }

    pub fn init_flags(&self) -> Vec<String> {
        self.backend_config.iter().map(|file| format!("-backend-config={file}")).collect()
    }

    pub fn plan_flags(&self) -> Vec<String> {
        self.var_files.iter().map(|file| format!("-var-file={file}")).collect()
    }

    pub fn check_flags(&self, program: &str) -> Vec<String> {
        let files = self.var_files.iter().map(|file| format!("--var-file={file}"));
        [format!("--terraform-bin={program}")].into_iter().chain(files).collect()
    }
}
