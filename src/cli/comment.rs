//! Posts the report. Whatever goes wrong here, the exit code stays that of the check.

use super::args::CommentArgs;
use super::console::Console;
use super::output;
use crate::forge::{self, CommentText, Overrides, PostOutcome, Target};
use crate::report::{Report, markdown};

const READ_ONLY: &str = "The token may not write comments. A pull request from a fork gets a read-only token; otherwise, give the token permission to write to pull requests.";
const NOT_FOUND: &str =
    "Check the repository, the number, and that the API's address has its /api/v1, /api/v3 or /api/v4.";

fn message<'a>(report: &'a Report, args: &'a CommentArgs) -> CommentText<'a> {
    let is_clean = report.is_clean();
    let text = move |limit| if is_clean { markdown::resolved(report) } else { markdown::render(report, limit) };
    CommentText { key: &args.key, revision: forge::revision(args.commit.clone()), is_clean, text: Box::new(text) }
}

/// The comment as `--dry-run` prints it.
pub fn preview(report: &Report, args: &CommentArgs, console: &Console) -> String {
    if report.is_clean() {
        console.tell("The plan is clean: this would replace an earlier comment, and else nothing would be posted.");
    }
    message(report, args).preview(forge::SMALLEST_SIZE_LIMIT)
}

pub fn post(report: &Report, args: &CommentArgs, console: &Console) {
    let target = Target::find(Overrides {
        forge: args.forge,
        api_url: args.api_url.clone(),
        repository: args.repo.clone(),
        number: args.pr,
        ca_file: args.ca_file.clone(),
        timeout: args.api_timeout,
    });
    let explained = |error: forge::ForgeError| match error {
        _ if error.is_forbidden() => format!("{error}. {READ_ONLY}"),
        forge::ForgeError::Refused { status: 404 | 500, .. } => format!("{error}. {NOT_FOUND}"),
        _ => error.to_string(),
    };
    match target.map_err(Into::into).and_then(|target| forge::publish(&target, &message(report, args))) {
        Ok(PostOutcome::Created) => console.tell("Posted the comment."),
        Ok(PostOutcome::Updated) => console.tell("Updated the comment."),
        Ok(PostOutcome::Unchanged) => console.tell("The comment is up to date."),
        Ok(PostOutcome::NotNeeded) => console.tell("The plan is clean, so there is no comment."),
        Ok(PostOutcome::Outrun) => {
            console.tell("The pull request has a newer commit, so the comment is left to that commit's run.")
        }
        Err(error) => fall_back(report, output::uses_step_summary(&args.check), &explained(error), console),
    }
}

pub fn fall_back(report: &Report, is_in_summary: bool, reason: &str, console: &Console) {
    console.tell(&format!("warning: the comment was not posted, so an earlier one may be out of date: {reason}"));
    let mut summary = markdown::not_posted(reason);
    if !is_in_summary {
        summary += &format!("\n{}", markdown::render(report, markdown::SUMMARY_LIMIT));
    }
    match output::append_to_step_summary(&summary) {
        Ok(true) => console.tell("The report is in the step summary instead."),
        Ok(false) => {}
        Err(error) => console.tell(&format!("warning: the step summary cannot be written: {error}")),
    }
}
