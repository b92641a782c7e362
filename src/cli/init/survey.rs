//! Finds a repository's roots, and the program that plans them.

use std::collections::HashSet;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::terraform::hcl::{self, Sources};
use crate::util::input;

/// A folder under one of these is a root only if its files show that.
const LIBRARIES: [&str; 4] = ["modules", "examples", "test", "tests"];

pub struct Survey {
    pub top: PathBuf,
    /// From the top, with forward slashes.
    pub roots: Vec<String>,
    /// Roots whose names a pipeline would read as more than a name.
    pub left_out: Vec<String>,
    pub tool: Tool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Terraform,
    OpenTofu,
    Terragrunt,
}

impl Survey {
    /// `top` is absolute, with links resolved.
    pub fn of(top: &Path) -> Survey {
        let is_searched = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || entry.file_type().is_dir() && !name.starts_with('.') && name != "node_modules"
        };
        let walk = WalkDir::new(top).sort_by_file_name().into_iter().filter_entry(is_searched);
        let folders: Vec<PathBuf> = walk.flatten().map(DirEntry::into_path).collect();
        let (roots, tool) = match units(&folders) {
            units if units.is_empty() => {
                let roots = plain_roots(top, &folders);
                let tool =
                    if roots.iter().any(|root| is_for_opentofu(root)) { Tool::OpenTofu } else { Tool::Terraform };
                (roots, tool)
            }
            units => (units, Tool::Terragrunt),
        };
        let name = |root: &&PathBuf| match root
            .strip_prefix(top)
            .unwrap_or(root)
            .to_string_lossy()
            .replace(MAIN_SEPARATOR, "/")
        {
            name if name.is_empty() => ".".to_owned(),
            name => name,
        };
        let is_plain = |name: &String| {
            !name.starts_with('-') && name.chars().all(|c| c.is_alphanumeric() || " ./_-+@,=".contains(c))
        };
        let (roots, left_out) = roots.iter().map(name).partition(is_plain);
        Survey { top: top.to_owned(), roots, left_out, tool }
    }
}

/// A `terragrunt.hcl` above other units only holds what they share.
fn units(folders: &[PathBuf]) -> Vec<&PathBuf> {
    let all: Vec<&PathBuf> = folders.iter().filter(|folder| folder.join(hcl::UNIT_FILE).is_file()).collect();
    let above: HashSet<&Path> = all.iter().flat_map(|unit| unit.ancestors().skip(1)).collect();
    all.iter().copied().filter(|unit| !above.contains(unit.as_path())).collect()
}

fn plain_roots<'f>(top: &Path, folders: &'f [PathBuf]) -> Vec<&'f PathBuf> {
    let with_sources = folders.iter().filter(|folder| hcl::has_sources(folder));
    let outlines: Vec<_> = with_sources.map(|folder| (folder, Sources::new(folder, None).outline())).collect();
    let called: HashSet<&PathBuf> = outlines.iter().flat_map(|(_, outline)| &outline.called).collect();
    let is_in_library = |folder: &Path| {
        folder
            .strip_prefix(top)
            .is_ok_and(|inside| inside.iter().any(|name| LIBRARIES.iter().any(|library| name == *library)))
    };
    let roots = outlines.iter().filter(|(folder, outline)| {
        let is_locked = folder.join(hcl::LOCK_FILE).is_file();
        let shows_it = is_locked && outline.is_configured;
        shows_it || !called.contains(folder) && !is_in_library(folder)
    });
    roots.map(|(folder, _)| *folder).collect()
}

fn is_for_opentofu(root: &Path) -> bool {
    let is_own = |entry: std::fs::DirEntry| entry.path().extension().is_some_and(|ending| ending == "tofu");
    let lock = input::read_text(&root.join(hcl::LOCK_FILE), input::SOURCE).unwrap_or_default();
    lock.contains("\"tofu init\"") || std::fs::read_dir(root).into_iter().flatten().flatten().any(is_own)
}
