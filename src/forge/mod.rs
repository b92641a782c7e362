//! Keeps one pull-request comment up to date on GitHub, GitLab or Gitea.

mod error;
mod gitea;
mod github;
mod gitlab;
mod http;
mod run_marker;
mod target;
mod thread;

pub use error::ForgeError;
use error::UnexpectedResponse;
use http::Client;
use run_marker::RunMarker;
pub use run_marker::{Commit, Revision};
use serde_json::Value;
pub use target::{ForgeKind, Overrides, Target, revision};
use thread::OwnComments;

struct Comment {
    id: i64,
    author: String,
    body: String,
}

/// The names under which the token's comments appear.
enum BotAccount {
    Known(Vec<String>),
    /// The forge does not say, so it is one of these or any user.
    Presumed(Vec<String>),
}

/// What differs between the forges. Paths are segments under the API's root.
trait Forge {
    /// The most bytes that a comment may have.
    fn size_limit(&self) -> usize;
    fn authorization(&self, token: &str) -> (&'static str, String);
    fn identity(&self, client: &Client) -> Result<BotAccount, ForgeError>;
    /// The path of the pull request, and where its answer has the newest commit.
    fn head(&self) -> (Vec<String>, &'static str);
    fn comments_path(&self) -> Vec<String>;
    /// The method and path that edit a comment.
    fn edit(&self, id: i64) -> (&'static str, Vec<String>);
    /// None for an entry that is no user's comment.
    fn comment(&self, entry: &Value) -> Option<Comment>;
}

#[derive(Debug, PartialEq)]
pub enum PostOutcome {
    Created,
    Updated,
    Unchanged,
    /// The plan is clean, and there is no earlier comment to correct.
    NotNeeded,
    /// The comment judges a later commit, or may soon, and was left as it is.
    Outrun,
}

/// What a comment says, in at most so many bytes.
pub struct CommentText<'a> {
    pub key: &'a str,
    pub revision: Revision,
    pub is_clean: bool,
    /// The report within a size limit, which each forge sets.
    pub text: Box<dyn Fn(usize) -> String + 'a>,
}

/// Room for the first line and the last.
const FRAME: usize = 400;

impl CommentText<'_> {
    fn marker(&self) -> String {
        let key = percent_encoding::utf8_percent_encode(self.key, percent_encoding::NON_ALPHANUMERIC);
        format!("<!-- poolguard:{key} -->")
    }

    /// The comment as it is posted for the pull request's newest commit.
    pub fn preview(&self, limit: usize) -> String {
        self.body(limit, None, None)
    }

    fn body(&self, limit: usize, head: Option<&Commit>, seal: Option<String>) -> String {
        let marker = self.marker();
        let judged = self.revision.commit.as_ref().map(|commit| match head.filter(|head| !head.is(commit)) {
            Some(_) => format!("\nThis verdict is for commit {commit}. **The pull request has newer commits.**\n"),
            None => format!("\n<sub>This verdict is for commit {commit}.</sub>\n"),
        });
        let text = (self.text)(limit.saturating_sub(marker.len() + FRAME));
        format!("{marker}{}\n{text}{}", RunMarker { revision: self.revision.clone(), seal }, judged.unwrap_or_default())
    }
}

pub const SMALLEST_SIZE_LIMIT: usize = github::SIZE_LIMIT;

pub fn publish(target: &Target, message: &CommentText<'_>) -> Result<PostOutcome, ForgeError> {
    let forge: Box<dyn Forge> = match target.kind {
        ForgeKind::Github => Box::new(github::GitHub(target)),
        ForgeKind::Gitlab => Box::new(gitlab::GitLab(target)),
        ForgeKind::Gitea => Box::new(gitea::Gitea(target)),
    };
    let client = Client::new(target, forge.authorization(target.token.expose()))?;
    let mut thread = OwnComments::open(&*forge, &client, target, message)?;
    let limit = forge.size_limit();
    match thread.keep(limit) {
        // A server may have a lower limit than its forge's documented one.
        Err(ForgeError::Refused { status: 413 | 422, .. }) => thread.keep(limit.min(message.preview(limit).len()) / 2),
        outcome => outcome,
    }
}

impl Comment {
    /// `author` is a JSON pointer.
    fn read(entry: &Value, author: &str) -> Option<Comment> {
        Some(Comment {
            id: entry["id"].as_i64()?,
            author: entry.pointer(author)?.as_str()?.to_owned(),
            body: entry["body"].as_str()?.to_owned(),
        })
    }
}

/// The login at `pointer` in an answer about the token's user.
fn login(answer: &Value, pointer: &str) -> Result<String, ForgeError> {
    let login = answer.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    login.ok_or(UnexpectedResponse::NoUser.into())
}
