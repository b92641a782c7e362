//! Keeps one pull-request comment up to date on GitHub, GitLab or Gitea.

mod error;
mod gitea;
mod github;
mod gitlab;
mod http;
mod target;

pub use error::ForgeError;
use error::Surprise;
use http::Client;
use serde_json::Value;
pub use target::{ForgeKind, Overrides, Target};

/// How often a create is tried again when its answer does not arrive.
const CREATE_RETRIES: usize = 2;

struct Comment {
    id: i64,
    author: String,
    body: String,
}

/// What differs between the forges. Paths are segments under the API's root.
trait Forge {
    /// The most bytes that a comment may have.
    fn size_limit(&self) -> usize;
    fn authorization(&self, token: &str) -> (&'static str, String);
    /// The names under which the token's comments appear.
    fn own_logins(&self, client: &Client) -> Result<Vec<String>, ForgeError>;
    fn comments_path(&self) -> Vec<String>;
    /// The method and path that edit a comment.
    fn edit(&self, id: i64) -> (&'static str, Vec<String>);
    /// None for an entry that is no user's comment.
    fn comment(&self, entry: &Value) -> Option<Comment>;
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Created,
    Updated,
    Unchanged,
    /// The plan is clean, and there is no earlier comment to correct.
    NotNeeded,
}

/// What a comment says, in at most so many bytes.
pub struct Message<'a> {
    pub key: &'a str,
    pub is_clean: bool,
    pub text: &'a dyn Fn(usize) -> String,
}

impl Message<'_> {
    fn marker(&self) -> String {
        let key = percent_encoding::utf8_percent_encode(self.key, percent_encoding::NON_ALPHANUMERIC);
        format!("<!-- poolguard:{key} -->")
    }

    pub fn body(&self, limit: usize) -> String {
        let marker = self.marker();
        format!("{marker}\n{}", (self.text)(limit.saturating_sub(marker.len() + 1)))
    }
}

pub const SMALLEST_SIZE_LIMIT: usize = github::SIZE_LIMIT;

pub fn publish(target: &Target, message: &Message<'_>) -> Result<Outcome, ForgeError> {
    let forge: Box<dyn Forge> = match target.kind {
        ForgeKind::Github => Box::new(github::GitHub(target)),
        ForgeKind::Gitlab => Box::new(gitlab::GitLab(target)),
        ForgeKind::Gitea => Box::new(gitea::Gitea(target)),
    };
    let client = Client::new(target, forge.authorization(target.token.expose()))?;
    let thread =
        Thread { logins: forge.own_logins(&client)?, forge: &*forge, client: &client, marker: message.marker() };
    let limit = forge.size_limit();
    match thread.keep(&message.body(limit), message.is_clean) {
        // A server may have a lower limit than its forge's documented one.
        Err(ForgeError::Refused { status: 413 | 422, .. }) => {
            thread.keep(&message.body(limit.min(message.body(limit).len()) / 2), message.is_clean)
        }
        outcome => outcome,
    }
}

struct Thread<'a> {
    forge: &'a dyn Forge,
    client: &'a Client,
    logins: Vec<String>,
    marker: String,
}

impl Thread<'_> {
    fn keep(&self, body: &str, is_clean: bool) -> Result<Outcome, ForgeError> {
        let payload = serde_json::json!({ "body": body });
        let mut pauses = http::pauses(CREATE_RETRIES);
        let mut may_have_created = false;
        loop {
            let own = self.own_comments()?;
            if !own.is_empty() {
                let outcome = self.update(&own, body, &payload)?;
                return Ok(if may_have_created { Outcome::Created } else { outcome });
            }
            if is_clean {
                return Ok(Outcome::NotNeeded);
            }
            may_have_created = true;
            match (self.client.create(&self.forge.comments_path(), &payload), pauses.next()) {
                // The comment may exist all the same, so look before trying again.
                (Err(error), Some(pause)) if error.is_uncertain() => std::thread::sleep(pause),
                (result, _) => return result.map(|()| Outcome::Created),
            }
        }
    }

    /// Anyone can paste a marker, and workflows share a login, so both must match.
    fn own_comments(&self) -> Result<Vec<Comment>, ForgeError> {
        let entries = self.client.list(&self.forge.comments_path())?;
        let is_own = |comment: &Comment| {
            self.logins.iter().any(|login| login.eq_ignore_ascii_case(&comment.author))
                && comment.body.trim_start().starts_with(&self.marker)
        };
        Ok(entries.iter().filter_map(|entry| self.forge.comment(entry)).filter(is_own).collect())
    }

    /// Two jobs that raced may have left two comments. Neither is left out of date.
    fn update(&self, own: &[Comment], body: &str, payload: &Value) -> Result<Outcome, ForgeError> {
        let mut outcome = Outcome::Unchanged;
        for comment in own.iter().filter(|comment| comment.body.trim() != body.trim()) {
            let (method, path) = self.forge.edit(comment.id);
            self.client.send(method, self.client.url(&path), Some(payload))?;
            outcome = Outcome::Updated;
        }
        Ok(outcome)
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
    login.ok_or(Surprise::NoUser.into())
}
