//! Arguments, input and output, and the exit code.

mod args;
mod audit;
mod check;
mod comment;
mod console;
mod discover;
mod evidence;
mod fix;
mod init;
mod invocation;
mod live_counts;
mod load;
mod manual;
mod misuse;
mod output;
mod progress;
mod saved_plan;
pub(crate) mod stages;
mod waive;
mod workspace;

use std::io::IsTerminal;
use std::process::ExitCode;

use args::{CheckArgs, Cli, Command};
use clap::{CommandFactory, Parser};
use console::Console;

use crate::report::{Failure, Report, Verdict};

const COULD_NOT_CHECK: u8 = 2;

/// Runs poolguard on the process's arguments.
///
/// The exit code is 0 for a pass, 1 for findings, and 2 if it could not check.
pub fn run() -> ExitCode {
    exit_on_panic();
    let arguments: Vec<_> = std::env::args_os().collect();
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() => {
            _ = error.print();
            misuse::tell_pull_request(&error, &arguments, &Console::new(clap::ColorChoice::Never));
            return ExitCode::from(COULD_NOT_CHECK);
        }
        Err(help) => help.exit(),
    };
    let console = Console::new(cli.color);
    ExitCode::from(dispatch(cli.command, &console).unwrap_or_else(|failure| {
        console.fail(&failure);
        COULD_NOT_CHECK
    }))
}

/// A panic's own message is dropped, since it may quote the plan. A release build cannot unwind, so the hook exits.
fn exit_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let console = Console::new(clap::ColorChoice::Never);
        console.tell(&format!("error: poolguard has a bug at {place}, and checked nothing"));
        std::process::exit(COULD_NOT_CHECK.into());
    }));
}

fn dispatch(command: Command, console: &Console) -> Result<u8, Failure> {
    let page = match command {
        Command::Check(args) => {
            let (mut report, inputs) = checked(&args, "check");
            output::deliver(&mut report, &args, &inputs, |report| output::standard(report, &args, console), console);
            return Ok(exit_code(&report));
        }
        Command::Fix(args) => {
            let (report, inputs) = checked(&args.check, "fix");
            return fix::run(report, &inputs, &args, console);
        }
        Command::Waive(mut args) => {
            // The file that is named is made if it is not there, and until then there are no settings.
            args.check.is_config_new =
                args.check.config.as_ref().is_some_and(|file| !file.exists() && !file.is_symlink());
            let (report, inputs) = checked(&args.check, "waive");
            return waive::run(report, &inputs, &args, console);
        }
        Command::Comment(args) => {
            let (mut report, inputs) = checked(&args.check, "comment");
            let printed = |report: &Report| match args.dry_run {
                true => Some(comment::preview(report, &args, console)),
                false => output::standard(report, &args.check, console),
            };
            output::deliver(&mut report, &args.check, &inputs, printed, console);
            if !args.dry_run {
                comment::post(&report, &args, console);
            }
            return Ok(exit_code(&report));
        }
        Command::Audit(args) => return audit::run(&args, console),
        Command::Init { ci } => init::run(&ci)?,
        Command::Snapshot { source, config } => evidence::snapshot(&source, &workspace::nearest_config(config)?)?,
        Command::Explain { rule } => manual::explain(&rule)?,
        Command::Rules { config } => manual::rules(&workspace::nearest_config(config)?),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::man_page(),
    };
    console.print(&page).map(|()| 0)
}

/// With no plan and nothing piped in, prints the usage and exits rather than wait.
fn checked(args: &CheckArgs, name: &str) -> (Report, Vec<std::path::PathBuf>) {
    if args.plans.is_empty() && std::io::stdin().is_terminal() {
        let mut cli = Cli::command();
        cli.build();
        if let Some(command) = cli.find_subcommand_mut(name) {
            command
                .error(
                    clap::error::ErrorKind::MissingRequiredArgument,
                    "name a plan, or pipe one in: terraform show -json tfplan | poolguard check",
                )
                .exit();
        }
    }
    check::run(args)
}

fn exit_code(report: &Report) -> u8 {
    match report.verdict() {
        Verdict::Pass => 0,
        Verdict::Blocked => 1,
        Verdict::Unchecked => COULD_NOT_CHECK,
    }
}

#[cfg(test)]
mod tests {
    /// The hook ends the process, so the test runs itself again to panic there.
    #[test]
    fn a_panic_is_exit_2_and_quotes_nothing() {
        const CHILD: &str = "POOLGUARD_TEST_PANIC";
        if let Ok(secret) = std::env::var(CHILD) {
            super::exit_on_panic();
            panic!("{secret}");
        }
        let mut own = std::process::Command::new(std::env::current_exe().unwrap());
        let run = own.args(["--nocapture", "a_panic_is_exit_2"]).env(CHILD, "hunter2").output().unwrap();
        let told = String::from_utf8_lossy(&run.stderr);
        assert_eq!(run.status.code(), Some(2));
        assert!(told.contains("poolguard has a bug at src") && !told.contains("hunter2"), "{told}");
    }
}
