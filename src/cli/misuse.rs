//! A `comment` whose flags are refused has checked nothing, and an earlier verdict must not stand for it.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser};

use super::args::{Cli, Command, CommentArgs};
use super::comment;
use super::console::{self, Console};
use crate::report::{Failure, Report};

/// The heading of the flags that say where the comment goes.
const HEADING: &str = "Comment";

pub fn tell_pull_request(error: &clap::Error, arguments: &[OsString], console: &Console) {
    let arguments: Vec<String> = arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
    let subcommand = arguments.iter().skip(1).find(|argument| Cli::command().find_subcommand(argument).is_some());
    if subcommand.is_none_or(|name| name != "comment") {
        return;
    }
    // The refused text is left out, since it may be a secret.
    let failure = Failure::new(
        "poolguard comment",
        "was given a flag or a value that it does not accept",
        Some("the job's log names it"),
    );
    let report = Report {
        plans: Vec::new(),
        failures: vec![failure],
        evidence: None,
        let_through: Vec::new(),
        places: console::places(),
        style: Default::default(),
    };
    match addressing(error, &arguments) {
        Some(args) if args.dry_run => {}
        Some(args) => comment::post(&report, &args, console),
        None => comment::fall_back(&report, false, "the flags do not say for certain which comment is meant", console),
    }
}

/// The flags that address the comment, alone. None if the mistake may be in one of them.
fn addressing(error: &clap::Error, arguments: &[String]) -> Option<Box<CommentArgs>> {
    let cli = Cli::command();
    let own = cli.find_subcommand("comment")?.get_arguments().filter(|flag| flag.get_help_heading() == Some(HEADING));
    let flags: Vec<(String, bool)> =
        own.filter_map(|flag| Some((format!("--{}", flag.get_long()?), flag.get_action().takes_values()))).collect();
    if let Some(ContextValue::String(refused)) = error.get(ContextKind::InvalidArg)
        && flags.iter().any(|(flag, _)| strsim::damerau_levenshtein(flag, refused) <= flag.len() / 3)
    {
        return None;
    }
    let (mut kept, mut rest) =
        (vec!["poolguard", "comment"], arguments.iter().map(String::as_str).take_while(|word| *word != "--"));
    while let Some(argument) = rest.next() {
        if let Some((flag, takes_value)) = flags.iter().find(|(flag, _)| argument.split('=').next() == Some(flag)) {
            kept.push(argument);
            kept.extend(if *takes_value && argument == flag { rest.next() } else { None });
        }
    }
    match Cli::try_parse_from(kept).ok()?.command {
        Command::Comment(args) => Some(args),
        _ => None,
    }
}
