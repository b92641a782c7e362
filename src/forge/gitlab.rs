//! GitLab's merge-request notes.

use serde_json::Value;

use super::error::ForgeError;
use super::http::Client;
use super::{BotAccount, Comment, Forge, Target, login};

pub struct GitLab<'a>(pub &'a Target);

impl Forge for GitLab<'_> {
    fn size_limit(&self) -> usize {
        1_000_000
    }

    fn authorization(&self, token: &str) -> (&'static str, String) {
        ("PRIVATE-TOKEN", token.to_owned())
    }

    fn identity(&self, client: &Client) -> Result<BotAccount, ForgeError> {
        Ok(BotAccount::Known(vec![login(&client.user()?, "/username")?]))
    }

    /// The project is one segment, so the slashes in its path get encoded.
    fn head(&self) -> (Vec<String>, &'static str) {
        (
            ["projects", &self.0.repository, "merge_requests", &self.0.number.to_string()].map(str::to_owned).to_vec(),
            "/sha",
        )
    }

    fn comments_path(&self) -> Vec<String> {
        [self.head().0, vec!["notes".to_owned()]].concat()
    }

    fn edit(&self, id: i64) -> (&'static str, Vec<String>) {
        ("PUT", [self.comments_path(), vec![id.to_string()]].concat())
    }

    fn comment(&self, entry: &Value) -> Option<Comment> {
        Comment::read(entry, "/author/username").filter(|_| entry["system"] != true)
    }
}
