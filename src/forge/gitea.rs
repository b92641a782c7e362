//! Gitea and Forgejo, which have GitHub's paths.

use serde_json::Value;

use super::error::ForgeError;
use super::github::GitHub;
use super::http::Client;
use super::{BotAccount, Comment, Forge, Target, login};

pub struct Gitea<'a>(pub &'a Target);

impl Forge for Gitea<'_> {
    /// Gitea documents no limit.
    fn size_limit(&self) -> usize {
        GitHub(self.0).size_limit()
    }

    fn authorization(&self, token: &str) -> (&'static str, String) {
        ("Authorization", format!("token {token}"))
    }

    fn identity(&self, client: &Client) -> Result<BotAccount, ForgeError> {
        match client.user() {
            // A job's token is no user, and a personal one without the scope read:user may not ask.
            Err(ForgeError::Refused { status: 401 | 403 | 404, .. }) if self.0.may_have_job_token => {
                Ok(BotAccount::Presumed(vec!["gitea-actions".to_owned(), "forgejo-actions".to_owned()]))
            }
            Err(ForgeError::Refused { status: 403, .. }) => Ok(BotAccount::Presumed(Vec::new())),
            user => Ok(BotAccount::Known(vec![login(&user?, "/login")?])),
        }
    }

    fn head(&self) -> (Vec<String>, &'static str) {
        GitHub(self.0).head()
    }

    fn comments_path(&self) -> Vec<String> {
        GitHub(self.0).comments_path()
    }

    fn edit(&self, id: i64) -> (&'static str, Vec<String>) {
        GitHub(self.0).edit(id)
    }

    fn comment(&self, entry: &Value) -> Option<Comment> {
        GitHub(self.0).comment(entry)
    }
}
