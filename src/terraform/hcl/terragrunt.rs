//! A Terragrunt unit: the module that it runs, and the inputs that it gives it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::evaluation::{Evaluation, ModuleInstance};
use super::expression::NameScope;
use super::file::FileOwner;
use super::module::ParsedModule;
use super::traced::{PlaceRole, Traced};
use super::variable_files;
use crate::util::paths::repository_of;

pub const UNIT_FILE: &str = "terragrunt.hcl";
pub const CACHE: &str = ".terragrunt-cache";

/// Where a unit's root module is.
pub struct UnitLayout {
    pub module: PathBuf,
    pub owner: FileOwner,
    /// The copy in which Terraform ran, and installed its modules.
    pub working_folder: Option<PathBuf>,
}

/// The files that the unit includes, and then its own, which wins over them.
fn files(evaluation: &Evaluation) -> Vec<ModuleInstance> {
    let folder = evaluation.sources.folder();
    let module_instance = |path: &Path| {
        let file = Some(path).filter(|path| path.is_file()).and_then(|path| evaluation.file(path, FileOwner::User))?;
        Some(ModuleInstance::alone(Rc::new(ParsedModule::of(vec![file], false)), folder, FileOwner::User))
    };
    let Some(own) = module_instance(&folder.join(UNIT_FILE)) else { return Vec::new() };
    let scope = evaluation.scope(&own, &own.module.files[0]);
    let paths = scope.file.body.get_blocks("include").filter_map(|include| include.body.get_attribute("path"));
    let included: Vec<ModuleInstance> =
        paths.filter_map(|path| module_instance(&folder.join(scope.value(&path.value).text()?))).collect();
    included.into_iter().chain([own]).collect()
}

pub fn inputs(evaluation: &Evaluation) -> HashMap<String, Traced> {
    let of_file = |module_instance: &ModuleInstance| {
        let file = &module_instance.module.files[0];
        let inputs = file.body.get_attribute("inputs")?;
        Some(variable_files::entries(&evaluation.scope(module_instance, file).attribute(inputs, PlaceRole::Variable)))
    };
    files(evaluation).iter().filter_map(of_file).flatten().collect()
}

/// None if the folder is no unit, or runs its own files.
pub fn layout(evaluation: &Evaluation) -> Option<UnitLayout> {
    let folder = evaluation.sources.folder();
    let source = files(evaluation).iter().rev().find_map(|module_instance| {
        let source = module_instance.module.attribute(&["terraform"], "source")?;
        Some(evaluation.scope(module_instance, source.file()).value(&source.item().value).text())
    })?;
    let working_folder = evaluation.sources.working_folder.get_or_init(|| working_folder(folder)).clone();
    let local = source.map(|source| folder.join(source)).filter(|module| module.is_dir());
    match local {
        Some(module) => Some(UnitLayout { module, owner: FileOwner::User, working_folder }),
        None => Some(UnitLayout { module: working_folder.clone()?, owner: FileOwner::Installer, working_folder }),
    }
}

/// Terragrunt copies the unit's files to where it runs. Of several copies, the newest is in use.
fn working_folder(unit: &Path) -> Option<PathBuf> {
    let walk = walkdir::WalkDir::new(unit.join(CACHE)).max_depth(8).into_iter();
    let entries = walk.filter_entry(|entry| entry.file_name() != ".terraform" && entry.file_name() != ".git").flatten();
    let copies = entries.filter(|entry| entry.file_name() == UNIT_FILE);
    let with_sources = copies.filter(|copy| copy.path().parent().is_some_and(super::has_sources));
    let newest = with_sources.max_by_key(|copy| copy.metadata().ok().and_then(|data| data.modified().ok()))?;
    newest.path().parent().map(Path::to_owned)
}

/// The functions that name folders. None for any other.
pub fn call(name: &str, arguments: &[Traced], scope: &NameScope<'_>) -> Option<Traced> {
    let unit = || std::fs::canonicalize(scope.evaluation.sources.folder()).ok();
    let first = || arguments.first().and_then(Traced::text);
    let path = match name {
        "get_terragrunt_dir" | "get_original_terragrunt_dir" => unit()?,
        "get_parent_terragrunt_dir" if scope.file.path().parent()? != unit()? => scope.file.path().parent()?.to_owned(),
        "get_repo_root" | "get_path_to_repo_root" => repository_of(&unit()?)?,
        "find_in_parent_folders" => {
            let name = first().unwrap_or(UNIT_FILE.to_owned());
            unit()?.ancestors().skip(1).map(|folder| folder.join(&name)).find(|path| path.exists())?
        }
        "dirname" => Path::new(&first()?).parent()?.to_owned(),
        _ => return None,
    };
    Some(Traced::text_of(path.to_str()?))
}
