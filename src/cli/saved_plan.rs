//! Turns a plan that `plan -out` saved into JSON.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::report::Failure;
use crate::terraform::hcl;
use crate::util::input;
use crate::util::process::{self, ProcessError};

const PATIENCE: Duration = Duration::from_secs(600);
const HELP: &str = "a saved plan is read in the initialised folder that made it (--root), by the program that made it (--terraform-bin)";

pub fn to_json(plan: &Path, folder: &Path, program: Option<&Path>) -> Result<Vec<u8>, Failure> {
    let show = |program: &Path| -> Result<Vec<u8>, ProcessError> {
        // A relative path to the program would be looked up from `folder`.
        let program = if program.components().count() > 1 { std::path::absolute(program)? } else { program.to_owned() };
        let mut command = Command::new(program);
        command.args(["show", "-json", "-no-color"]).arg(std::path::absolute(plan)?).current_dir(folder);
        process::output(&mut command, PATIENCE, input::PLAN)
    };
    let mut errors = Vec::new();
    for program in program.map_or_else(|| likely_programs(folder), |program| vec![program.to_owned()]) {
        match show(&program) {
            Ok(json) => return Ok(json),
            Err(error) => errors.push((program, error)),
        }
    }
    let telling = errors.iter().find(|(_, error)| !matches!(error, ProcessError::Missing)).or(errors.first());
    let cause = telling.map(|(program, error)| format!("{} {error}", program.display())).unwrap_or_default();
    Err(Failure::new(plan.display(), format!("is a saved binary plan, and {cause}"), Some(HELP)))
}

/// Each reads only its own plans, and the lock file says which one wrote it.
fn likely_programs(folder: &Path) -> Vec<PathBuf> {
    let lock = Some(folder.join(hcl::LOCK_FILE)).filter(|lock| lock.is_file());
    let is_tofu =
        lock.and_then(|lock| input::read_text(&lock, input::SOURCE).ok()).is_some_and(|lock| lock.contains("tofu"));
    (if is_tofu { ["tofu", "terraform"] } else { ["terraform", "tofu"] }).map(PathBuf::from).to_vec()
}
