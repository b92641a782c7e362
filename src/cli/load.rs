//! Reads one input into plans, each with its root and settings.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::args::CheckArgs;
use super::discover::Input;
use super::saved_plan;
use super::workspace::{Root, Workspace, folder_of};
use crate::inventory::Resources;
use crate::policy::FirstReading;
use crate::policy::config::Config;
use crate::report::Failure;
use crate::terraform::hcl;
use crate::terraform::hcl::Evaluation;
use crate::terraform::plan::{self, Action, Inputs, Instance, Plan, PlanError};
use crate::terraform::references::Causes;
use crate::util::input;

/// What is kept of a plan once its bytes are gone.
pub struct Loaded {
    /// What a failure calls it.
    pub name: String,
    /// What the report calls it.
    pub path: String,
    pub file: Option<PathBuf>,
    pub settings_file: PathBuf,
    pub resource_changes: usize,
    pub is_partial: bool,
    pub providers: Vec<String>,
    pub resources: Resources,
    /// Only where a waiver has a fingerprint, which may be of the first kind.
    pub first_reading: Option<FirstReading>,
    pub causes: Causes,
    pub root: Root,
    /// What the root's files are evaluated with. None where the root is not known.
    pub inputs: Option<Rc<Inputs>>,
    pub config: Rc<Config>,
}

/// Gives no plan where the workspace has recorded a failure of its root or settings.
pub fn plans(input: &Input, args: &CheckArgs, workspace: &mut Workspace<'_>) -> Result<Vec<Loaded>, Failure> {
    let bytes = match input.path() {
        Some(path) => input::read_file(path, input::PLAN),
        None => input::read_stream(std::io::stdin().lock(), input::PLAN),
    };
    let mut loaded = bytes.map_err(PlanError::from).and_then(|bytes| parse(&bytes, input, args, workspace));
    if let (Err(refusal), Some(path)) = (&loaded, input.path())
        && refusal.is_saved_plan()
        && path.is_file()
    {
        let current = Some(PathBuf::from(".")).filter(|current| hcl::is_root(current));
        let root = workspace.own_root(input).or(args.root.clone()).or(current).filter(|root| root.is_dir());
        let json =
            saved_plan::to_json(path, root.as_deref().unwrap_or(folder_of(path)), args.terraform_bin.as_deref())?;
        loaded = parse(&json, input, args, workspace);
    }
    loaded.map_err(|refusal| Failure::new(name(input), &refusal, Some(refusal.remedy())))
}

fn name(input: &Input) -> String {
    input.path().map_or("standard input".to_owned(), |path| path.display().to_string())
}

fn parse(
    bytes: &[u8],
    input: &Input,
    args: &CheckArgs,
    workspace: &mut Workspace<'_>,
) -> Result<Vec<Loaded>, PlanError> {
    plan::read(bytes, |plans| {
        let Some(config) = workspace.config(input) else { return Ok(Vec::new()) };
        let path = input.path().unwrap_or(Path::new("-")).display();
        let mut loaded = Vec::new();
        for (position, plan) in plans.iter().enumerate() {
            let path = if plans.len() == 1 { path.to_string() } else { format!("{path}#{}", position + 1) };
            loaded.extend(keep(plan, path, input, &config, args, workspace)?);
        }
        Ok(loaded)
    })?
}

fn keep(
    plan: &Plan<'_>,
    path: String,
    input: &Input,
    config: &Rc<Config>,
    args: &CheckArgs,
    workspace: &mut Workspace<'_>,
) -> Result<Option<Loaded>, PlanError> {
    let resources = Resources::select(plan, &config.catalog)?;
    let planned = resources.iter().filter(|resource| !matches!(resource.action, Action::Delete | Action::Forget));
    let folder = workspace.root_folder(input, &planned.map(|resource| resource.address.as_str()).collect::<Vec<_>>());
    let Some(root) = workspace.root(folder.as_deref()) else { return Ok(None) };
    let has_fingerprints = config.waivers.has_fingerprints() || !args.waive.is_empty();
    let inputs = root.sources.is_some().then(|| Rc::new(plan.inputs()));
    let evaluation = root.sources.clone().zip(inputs.clone()).map(|(sources, inputs)| Evaluation::new(sources, inputs));
    let locals = |modules: &[Instance], name: &str| evaluation.as_ref()?.references_of_local(modules, name);
    Ok(Some(Loaded {
        name: name(input),
        path,
        file: input.path().and_then(|path| std::fs::canonicalize(path).ok()),
        settings_file: workspace.settings_file(input),
        resource_changes: plan.resource_changes(),
        is_partial: plan.is_partial(),
        providers: plan.providers().into_iter().map(str::to_owned).collect(),
        first_reading: has_fingerprints.then(|| FirstReading::of(plan, &config.catalog)).transpose()?,
        causes: Causes::of(plan, &resources.secrets, resources.iter(), &locals),
        inputs,
        resources,
        root,
        config: config.clone(),
    }))
}
