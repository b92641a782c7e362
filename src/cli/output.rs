//! Writes the report to files, to standard output and to the step summary.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::args::CheckArgs;
use super::console::Console;
use crate::report::TerminalStyle;
use crate::report::{Failure, Format, Report};

/// The endings of files that hold a user's own work, whether or not this run read them.
const SOURCE_ENDINGS: &[&str] =
    &[".tf", ".tofu", ".tfvars", ".hcl", ".tfstate", ".tf.json", ".tofu.json", ".tfvars.json", ".poolguard.toml"];

/// An output that fails changes the verdict, so it joins the report's failures and the files are
/// written again. `printed` gives what goes to standard output.
pub fn deliver(
    report: &mut Report,
    args: &CheckArgs,
    inputs: &[PathBuf],
    printed: impl Fn(&Report) -> Option<String>,
    console: &Console,
) {
    let (refused, allowed): (Vec<_>, Vec<_>) = args.output.iter().partition(|(_, file)| is_users_own(file, inputs));
    let refusal = "is an input or a Terraform file, so --output does not overwrite it";
    report.failures.extend(refused.iter().map(|(_, file)| Failure::new(file.display(), refusal, None)));
    // What a pipe or a device got cannot be taken back, so those come after the files.
    let (streams, mut files): (Vec<_>, Vec<_>) = allowed.into_iter().partition(|(_, file)| is_stream(file));
    let known_failures = report.failures.len();
    files.retain(|(format, file)| write(report, *format, file));
    streams.into_iter().for_each(|(format, stream)| _ = write(report, *format, stream));
    report.failures.extend(printed(report).and_then(|text| console.print(&text).err()));
    if report.failures.len() > known_failures {
        files.into_iter().for_each(|(format, file)| _ = write(report, *format, file));
    }
    if uses_step_summary(args)
        && let Err(error) = append_to_step_summary(&Format::Markdown.render(report, TerminalStyle::PLAIN))
    {
        console.tell(&format!("warning: the step summary cannot be written: {error}"));
    }
    report.failures.iter().for_each(|failure| console.fail(failure));
}

/// The report in `--format`. With nothing checked, an empty list of findings could be taken for a pass.
pub fn standard(report: &Report, args: &CheckArgs, console: &Console) -> Option<String> {
    (!report.plans.is_empty() || args.format == Format::Github).then(|| args.format.render(report, console.look))
}

fn is_users_own(file: &Path, inputs: &[PathBuf]) -> bool {
    let real = fs::canonicalize(file).ok();
    let is_source =
        |path: &Path| SOURCE_ENDINGS.iter().any(|ending| path.to_string_lossy().to_lowercase().ends_with(ending));
    let is_input = |real: &Path| inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == real));
    is_source(file) || real.is_some_and(|real| is_source(&real) || is_input(&real))
}

/// `/dev/stdout` may lead to a regular file, which its holder would lose if it were swapped.
fn is_stream(file: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|stream| file.starts_with(stream))
        || file.exists() && !file.is_file()
}

/// Returns whether it was written.
fn write(report: &mut Report, format: Format, file: &Path) -> bool {
    let text = format.render(report, TerminalStyle::PLAIN);
    let written = if is_stream(file) { fs::write(file, text) } else { replace(file, &text) };
    let failure = |error| Failure::new(file.display(), format!("cannot be written: {error}"), None);
    written.map_err(|error| report.failures.push(failure(error))).is_ok()
}

/// A reader sees the old file or the whole new one. A link is kept, and its target replaced.
pub fn replace(file: &Path, text: &str) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut new = AtomicWriteFile::open(fs::canonicalize(file).as_deref().unwrap_or(file))?;
    new.write_all(text.as_bytes())?;
    new.commit()
}

/// Replacing a file needs no right to write it, so an edit has to ask whether its owner has locked it.
pub fn is_read_only(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|found| found.permissions().readonly())
}

pub fn uses_step_summary(args: &CheckArgs) -> bool {
    args.format == Format::Github || args.output.iter().any(|(format, _)| *format == Format::Github)
}

/// Returns whether the job has a step summary.
pub fn append_to_step_summary(text: &str) -> io::Result<bool> {
    let Some(file) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|file| !file.is_empty()) else { return Ok(false) };
    writeln!(OpenOptions::new().append(true).create(true).open(file)?, "{text}").map(|()| true)
}
