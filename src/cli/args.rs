//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::civil::Date;
use jiff::{SignedDuration, Span, SpanRelativeTo};

use crate::audit::ScenarioKind;
use crate::cli::init::Ci;
use crate::forge::{Commit, ForgeKind};
use crate::policy::config;
use crate::profiles;
use crate::report::Format;
use crate::report::audit::AuditFormat;
use crate::rules::FailOn;

/// Stops Terraform plans that destroy Kubernetes nodes or the data on them
#[derive(Parser)]
#[command(name = "poolguard", version, max_term_width = 110)]
#[command(
    after_help = "Exit codes: 0 nothing at or above --fail-on, 1 findings, 2 it could not check.\n\nExample:\n  terraform show -json tfplan | poolguard check"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// When to use colour; auto follows the terminal and NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: clap::ColorChoice,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check plans for changes that destroy nodes or data
    Check(Box<CheckArgs>),
    /// Print a patch for each finding that has one, as a unified diff
    Fix(Box<FixArgs>),
    /// Add a waiver to the settings for each blocking finding
    Waive(Box<WaiveArgs>),
    /// Check, then keep one pull-request comment up to date
    Comment(Box<CommentArgs>),
    /// Say which lost node, roll, lost pool or zone outage a cluster would not survive. It needs no plan
    Audit(AuditArgs),
    /// Set a repository up: write settings, a pipeline and a read-only cluster role. It overwrites nothing
    Init {
        /// The CI system to write a pipeline for; repeatable [default: those whose files the repository has]
        #[arg(long, value_name = "SYSTEM")]
        ci: Vec<Ci>,
    },
    /// Write the cluster facts that check needs, and nothing else
    Snapshot {
        #[command(flatten)]
        source: ClusterSource,
        /// Also keep the node annotations that this file's profiles name [default: the nearest .poolguard.toml]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
    /// Print a rule's page
    Explain { rule: String },
    /// List every rule, and every resource type that is covered
    Rules {
        /// Also list the types of this file's profiles [default: the nearest .poolguard.toml]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Args)]
pub struct CheckArgs {
    /// JSON plans, saved plans, folders of *plan*.json, or - [default: standard input]
    #[arg(value_name = "PLAN")]
    pub plans: Vec<PathBuf>,
    /// The format of the report on standard output
    #[arg(long, value_name = "F", default_value = "human")]
    pub format: Format,
    /// Print every address, step, patch and waiver; POOLGUARD_VERBOSE=1 does the same
    #[arg(short, long)]
    pub verbose: bool,
    /// Also write format F to FILE; repeatable
    #[arg(long, value_name = "F=FILE", value_parser = output)]
    pub output: Vec<(Format, PathBuf)>,
    /// The least severity that makes the exit code 1 [default: error]
    #[arg(long, value_name = "LEVEL")]
    pub fail_on: Option<FailOn>,
    /// Settings and waivers [default: the nearest .poolguard.toml, from the root upward]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[arg(skip)]
    pub is_config_new: bool,
    /// The folder of the .tf files and lock file [default: the plan's folder if it has them, else the current one if it declares the plan's pools]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// A variable file that the plan was made with; repeatable [default: the one that explains the plan]
    #[arg(long, value_name = "FILE")]
    pub var_file: Vec<PathBuf>,
    /// The workspace that the plan was made in [default: TF_WORKSPACE, else the one that explains the plan]
    #[arg(long, value_name = "NAME")]
    pub workspace: Option<String>,
    /// A provider's version, in place of the lock file's; repeatable
    #[arg(long, value_name = "NAME=VERSION", value_parser = provider_version)]
    pub provider_version: Vec<(String, semver::Version)>,
    /// How many nodes a pool holds now, in all its zones; repeatable
    #[arg(long, value_name = "ADDRESS=N", value_parser = live_count)]
    pub live_count: Vec<(String, u64)>,
    /// Waive one finding for this run alone; repeatable
    #[arg(long, value_name = "FINGERPRINT=REASON", value_parser = waiver)]
    pub waive: Vec<(String, String)>,
    /// The program that turns a saved plan into JSON [default: terraform, else tofu]
    #[arg(long, value_name = "PROGRAM")]
    pub terraform_bin: Option<PathBuf>,
    #[command(flatten)]
    pub cluster: ClusterSource,
    /// The cluster that the evidence is from, as the plan names it
    #[arg(long, value_name = "ID", help_heading = "Cluster evidence")]
    pub cluster_id: Option<String>,
    /// The age beyond which a snapshot lowers no severity, such as 90s, 15m or 2h [default: 15m]
    #[arg(long, value_name = "AGE", value_parser = duration, help_heading = "Cluster evidence")]
    pub max_evidence_age: Option<Duration>,
}

#[derive(Args)]
#[command(
    after_help = "The diff goes to standard output, and all else to standard error.\n\nExit codes: 0 every blocking finding has a patch, 1 some have none, 2 it could not work and wrote nothing."
)]
pub struct FixArgs {
    /// Apply the patches to the files
    #[arg(long)]
    pub write: bool,
    #[command(flatten)]
    pub check: CheckArgs,
}

#[derive(Args)]
#[command(
    after_help = "It writes to the settings file that check would read, or makes one.\n\nExit codes: 0 it has written, or had nothing to write; 2 it could not."
)]
pub struct WaiveArgs {
    /// Why the change is safe. Every report shows it
    #[arg(long, value_name = "TEXT", value_parser = reason)]
    pub reason: String,
    /// Waive only this finding; repeatable
    #[arg(long, value_name = "FINGERPRINT", value_parser = config::parse_fingerprint)]
    pub only: Vec<String>,
    /// The last day on which the waivers hold, as 2027-01-15, or never [default: 30 days from now]
    #[arg(long, value_name = "DATE", value_parser = expiry)]
    pub expires: Option<Expiry>,
    /// Also take out the waivers that have expired
    #[arg(long)]
    pub prune: bool,
    #[command(flatten)]
    pub check: CheckArgs,
}

#[derive(Args)]
#[command(
    after_help = "Exit codes: 0 no required scenario is known to fail, 1 one fails, 2 it could not audit.\n\nExample:\n  poolguard audit --kube-context production"
)]
pub struct AuditArgs {
    /// Play only now, node:NAME, roll:POOL, pool:POOL or zone:ZONE; repeatable
    #[arg(long, value_name = "NAME")]
    pub scenario: Vec<String>,
    /// The kinds of scenario that have to be survived [default: now,node,roll, or those of --scenario]
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    pub survive: Vec<ScenarioKind>,
    /// The format of the report on standard output
    #[arg(long, value_name = "F", default_value = "human")]
    pub format: AuditFormat,
    /// Print every row, everything to mend and every name; POOLGUARD_VERBOSE=1 does the same
    #[arg(short, long)]
    pub verbose: bool,
    /// Settings, such as audit-ignore [default: the nearest .poolguard.toml]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub source: ClusterSource,
}

#[derive(Clone, Copy)]
pub enum Expiry {
    On(Date),
    Never,
}

#[derive(Args)]
pub struct ClusterSource {
    /// A kubectl dump in JSON or YAML, a folder of them, or a poolguard snapshot; repeatable
    #[arg(long, value_name = "PATH", help_heading = "Cluster evidence")]
    pub cluster: Vec<PathBuf>,
    /// Ask the live cluster through kubectl
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Cluster evidence")]
    pub kube_context: Option<String>,
    /// How long each kubectl call may take
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration, help_heading = "Cluster evidence")]
    pub kube_timeout: Duration,
}

#[derive(Args)]
#[command(after_help = "The token comes from POOLGUARD_TOKEN, else from GITHUB_TOKEN, GITLAB_TOKEN or GITEA_TOKEN.")]
pub struct CommentArgs {
    #[command(flatten)]
    pub check: CheckArgs,
    /// Tells this comment from those of other jobs on the same pull request
    #[arg(long, default_value = "default", help_heading = "Comment")]
    pub key: String,
    /// The kind of forge [default: from the CI environment]
    #[arg(long, help_heading = "Comment")]
    pub forge: Option<ForgeKind>,
    /// The root of the forge's API, with its /api/v1, /api/v3 or /api/v4
    #[arg(long, value_name = "URL", help_heading = "Comment")]
    pub api_url: Option<String>,
    /// OWNER/NAME, or a GitLab project's path or number
    #[arg(long, help_heading = "Comment")]
    pub repo: Option<String>,
    /// The number of the pull or merge request
    #[arg(long, value_name = "NUMBER", help_heading = "Comment")]
    pub pr: Option<u64>,
    /// The commit that was planned [default: from the CI environment]
    #[arg(long, value_name = "SHA", help_heading = "Comment")]
    pub commit: Option<Commit>,
    /// PEM certificates to trust beside the system's
    #[arg(long, value_name = "FILE", help_heading = "Comment")]
    pub ca_file: Option<PathBuf>,
    /// How long each request to the forge may take
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = duration, help_heading = "Comment")]
    pub api_timeout: Duration,
    /// Print the comment in place of the report, and post nothing
    #[arg(long, help_heading = "Comment")]
    pub dry_run: bool,
}

fn pair<'a>(split: Option<(&'a str, &'a str)>, shape: &str) -> Result<(&'a str, &'a str), String> {
    split
        .map(|(left, right)| (left.trim(), right.trim()))
        .filter(|(left, right)| !left.is_empty() && !right.is_empty())
        .ok_or_else(|| format!("write it as {shape}"))
}

fn output(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = pair(text.split_once('='), "FORMAT=FILE")?;
    let formats = || {
        crate::util::text::listed(
            Format::value_variants()
                .iter()
                .filter_map(Format::to_possible_value)
                .map(|value| value.get_name().to_owned()),
        )
    };
    Ok((Format::from_str(format, true).map_err(|_| format!("the formats are {}", formats()))?, file.into()))
}

fn provider_version(text: &str) -> Result<(String, semver::Version), String> {
    let (name, version) = pair(text.split_once('='), "NAME=VERSION")?;
    Ok((name.to_owned(), profiles::parse_version(version).map_err(|_| "a version has three numbers, as in 1.36.61")?))
}

/// An instance key may hold `=`, and a count cannot.
fn live_count(text: &str) -> Result<(String, u64), String> {
    let (address, count) = pair(text.rsplit_once('='), "ADDRESS=N")?;
    Ok((address.to_owned(), count.parse().map_err(|_| "the count is a whole number, 0 or more")?))
}

fn waiver(text: &str) -> Result<(String, String), String> {
    let (fingerprint, reason) = pair(text.split_once('='), "FINGERPRINT=REASON; the reason is required")?;
    Ok((config::parse_fingerprint(fingerprint)?, reason.to_owned()))
}

fn reason(text: &str) -> Result<String, &'static str> {
    if crate::rules::is_placeholder(text) { Err("say why the change is safe") } else { Ok(text.trim().to_owned()) }
}

fn expiry(text: &str) -> Result<Expiry, &'static str> {
    match text {
        "never" => Ok(Expiry::Never),
        _ => Date::strptime("%Y-%m-%d", text).map(Expiry::On).map_err(|_| "write a date, as in 2027-01-15, or never"),
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    const LONGEST: SignedDuration = SignedDuration::from_hours(24 * 36_500);
    let span = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let duration = span.ok().and_then(|duration| Duration::try_from(duration.min(LONGEST)).ok());
    duration.ok_or_else(|| "write a number with its unit, as in 90s, 15m, 2h or 1d".to_owned())
}
