//! Finds the forge, the pull request and the token, from flags and the CI environment.

use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use super::error::SetupError;
use super::run_marker::{Commit, Revision};
use crate::util::input;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum ForgeKind {
    Github,
    Gitlab,
    #[value(alias = "forgejo")]
    Gitea,
}

/// Has neither `Debug` nor `Display`, so that it cannot be printed by accident.
pub struct Token(String);

impl Token {
    pub(super) fn expose(&self) -> &str {
        &self.0
    }
}

pub struct Overrides {
    pub forge: Option<ForgeKind>,
    pub api_url: Option<String>,
    pub repository: Option<String>,
    pub number: Option<u64>,
    pub ca_file: Option<PathBuf>,
    pub timeout: Duration,
}

pub struct Target {
    pub(super) kind: ForgeKind,
    pub(super) api_url: Url,
    pub(super) graphql_url: Option<Url>,
    pub(super) repository: String,
    pub(super) number: u64,
    pub(super) token: Token,
    /// Whether the job runs in Gitea's or Forgejo's Actions, whose own token is no user.
    pub(super) may_have_job_token: bool,
    pub(super) ca_file: Option<PathBuf>,
    pub(super) timeout: Duration,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Gitea's runners also set GitHub's variables, so they come first.
fn running_on() -> Option<ForgeKind> {
    let signs = [
        ("GITEA_ACTIONS", ForgeKind::Gitea),
        ("FORGEJO_ACTIONS", ForgeKind::Gitea),
        ("GITLAB_CI", ForgeKind::Gitlab),
        ("GITHUB_ACTIONS", ForgeKind::Github),
    ];
    signs.into_iter().find(|(name, _)| variable(name).is_some()).map(|(_, kind)| kind)
}

impl Target {
    /// No address has a default: a token goes only where the job or the user says.
    pub fn find(given: Overrides) -> Result<Target, SetupError> {
        let kind = given.forge.or_else(running_on).ok_or(SetupError::UnknownForge)?;
        // Another forge's variables would send this one's token to the wrong host.
        let job = |name: &str| variable(name).filter(|_| running_on().is_none_or(|running| running == kind));
        let (api_url, repository, number, tokens): (_, _, _, &[&str]) = match kind {
            ForgeKind::Gitlab => {
                let open = job("CI_OPEN_MERGE_REQUESTS").filter(|open| !open.contains(','));
                let (project, number) = open
                    .as_deref()
                    .and_then(|open| open.rsplit_once('!'))
                    .map(|(project, number)| (project.to_owned(), number.to_owned()))
                    .unzip();
                let project = job("CI_MERGE_REQUEST_PROJECT_ID").or(project).or_else(|| job("CI_PROJECT_ID"));
                (
                    job("CI_API_V4_URL"),
                    project,
                    job("CI_MERGE_REQUEST_IID").or(number).and_then(|number| number.parse().ok()),
                    &["GITLAB_TOKEN"],
                )
            }
            ForgeKind::Github => (
                job("GITHUB_API_URL"),
                job("GITHUB_REPOSITORY"),
                event_number(job("GITHUB_EVENT_PATH")),
                &["GITHUB_TOKEN", "GH_TOKEN"],
            ),
            ForgeKind::Gitea => {
                let job = |name: &str| job(name).filter(|_| running_on() == Some(kind));
                let api_url = job("GITHUB_API_URL").or_else(|| {
                    job("GITHUB_SERVER_URL").map(|server| format!("{}/api/v1", server.trim_end_matches('/')))
                });
                let tokens: &[&str] = if running_on() == Some(kind) {
                    &["GITEA_TOKEN", "FORGEJO_TOKEN", "GITHUB_TOKEN"]
                } else {
                    &["GITEA_TOKEN", "FORGEJO_TOKEN"]
                };
                (api_url, job("GITHUB_REPOSITORY"), event_number(job("GITHUB_EVENT_PATH")), tokens)
            }
        };
        let api_url = given.api_url.or(api_url).ok_or(SetupError::NoAddress)?;
        let api_url = Url::parse(&api_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let token = ["POOLGUARD_TOKEN"].iter().chain(tokens).find_map(|name| variable(name));
        Ok(Target {
            kind,
            api_url: api_url.ok_or(SetupError::BadAddress)?,
            graphql_url: job("GITHUB_GRAPHQL_URL").and_then(|url| Url::parse(&url).ok()),
            repository: given.repository.or(repository).ok_or(SetupError::NoRepository)?,
            number: given.number.or(number).ok_or(SetupError::NoPullRequest)?,
            token: Token(token.ok_or(SetupError::NoToken { variable: tokens[0] })?),
            may_have_job_token: running_on() == Some(ForgeKind::Gitea),
            ca_file: given.ca_file.or_else(|| job("CI_SERVER_TLS_CA_FILE").map(PathBuf::from)),
            timeout: given.timeout,
        })
    }
}

fn event(file: Option<String>) -> Option<serde_json::Value> {
    serde_json::from_str(&input::read_text(file?.as_ref(), input::DUMP).ok()?).ok()
}

fn event_number(file: Option<String>) -> Option<u64> {
    let event = event(file)?;
    ["/pull_request/number", "/issue/number", "/number"].iter().find_map(|pointer| event.pointer(pointer)?.as_u64())
}

/// The commit of the pull request that this job runs for. The job's own commit may be a trial merge.
pub fn revision(given: Option<Commit>) -> Revision {
    let (commit, run) = match running_on() {
        Some(ForgeKind::Gitlab) => (
            variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").or_else(|| variable("CI_COMMIT_SHA")),
            variable("CI_PIPELINE_ID"),
        ),
        Some(ForgeKind::Github | ForgeKind::Gitea) => {
            let event = event(variable("GITHUB_EVENT_PATH")).unwrap_or_default();
            let commit = ["/pull_request/head/sha", "/head_commit/id"]
                .iter()
                .find_map(|pointer| event.pointer(pointer)?.as_str());
            (commit.map(str::to_owned), variable("GITHUB_RUN_ID"))
        }
        None => (None, None),
    };
    Revision { commit: given.or_else(|| commit?.parse().ok()), run: run.and_then(|run| run.parse().ok()) }
}
