//! GitHub and GitHub Enterprise.

use serde_json::{Value, json};
use url::Url;

use super::error::ForgeError;
use super::http::Client;
use super::{BotAccount, Comment, Forge, Target, login};

/// GitHub counts 65,536 characters, and a character is at least one byte.
pub const SIZE_LIMIT: usize = 65_000;

pub struct GitHub<'a>(pub &'a Target);

fn in_repository(target: &Target, rest: &[&str]) -> Vec<String> {
    ["repos"].into_iter().chain(target.repository.split('/')).chain(rest.iter().copied()).map(str::to_owned).collect()
}

impl GitHub<'_> {
    fn graphql_url(&self, client: &Client) -> Url {
        let given = self.0.graphql_url.clone().filter(|url| url.origin() == self.0.api_url.origin());
        given.unwrap_or_else(|| {
            let mut url = client.url(&["graphql".to_owned()]);
            url.set_path(&url.path().replace("/api/v3/graphql", "/api/graphql"));
            url
        })
    }
}

impl Forge for GitHub<'_> {
    fn size_limit(&self) -> usize {
        SIZE_LIMIT
    }

    fn authorization(&self, token: &str) -> (&'static str, String) {
        ("Authorization", format!("Bearer {token}"))
    }

    fn identity(&self, client: &Client) -> Result<BotAccount, ForgeError> {
        match client.user() {
            // An app's token, such as GITHUB_TOKEN, is no user; GraphQL still names it.
            Err(ForgeError::Refused { status: 403 | 404, .. }) => {
                let answer = client.send(
                    "POST",
                    self.graphql_url(client),
                    Some(&json!({ "query": "query { viewer { login } }" })),
                )?;
                let viewer = login(&answer.json, "/data/viewer/login")?;
                Ok(BotAccount::Known(vec![format!("{}[bot]", viewer.trim_end_matches("[bot]")), viewer]))
            }
            user => Ok(BotAccount::Known(vec![login(&user?, "/login")?])),
        }
    }

    fn comments_path(&self) -> Vec<String> {
        in_repository(self.0, &["issues", &self.0.number.to_string(), "comments"])
    }

    fn head(&self) -> (Vec<String>, &'static str) {
        (in_repository(self.0, &["pulls", &self.0.number.to_string()]), "/head/sha")
    }

    fn edit(&self, id: i64) -> (&'static str, Vec<String>) {
        ("PATCH", in_repository(self.0, &["issues", "comments", &id.to_string()]))
    }

    fn comment(&self, entry: &Value) -> Option<Comment> {
        Comment::read(entry, "/user/login")
    }
}
