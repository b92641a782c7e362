//! The bot's own comments on one pull request, and how they become one that is up to date.

use std::cmp::Reverse;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::http::{self, Client};
use super::run_marker::{Commit, RunMarker};
use super::{BotAccount, Comment, CommentText, Forge, ForgeError, PostOutcome, Target};

/// How often a create is tried again when its answer does not arrive.
const CREATE_RETRIES: usize = 2;

pub struct OwnComments<'a> {
    forge: &'a dyn Forge,
    client: &'a Client,
    target: &'a Target,
    message: &'a CommentText<'a>,
    identity: BotAccount,
    /// The pull request's newest commit, if the forge tells.
    head: Option<Commit>,
}

impl<'a> OwnComments<'a> {
    pub fn open(
        forge: &'a dyn Forge,
        client: &'a Client,
        target: &'a Target,
        message: &'a CommentText<'a>,
    ) -> Result<OwnComments<'a>, ForgeError> {
        let identity = forge.identity(client)?;
        let (path, pointer) = forge.head();
        let head = match message.revision.commit.as_ref().map(|_| client.send("GET", client.url(&path), None)) {
            Some(Ok(answer)) => answer.json.pointer(pointer).and_then(|commit| commit.as_str()?.parse().ok()),
            // A token may write comments and still not read the pull request.
            Some(Err(ForgeError::Refused { status: 403 | 404, .. })) | None => None,
            Some(Err(error)) => return Err(error),
        };
        Ok(OwnComments { forge, client, target, message, identity, head })
    }

    pub fn keep(&mut self, limit: usize) -> Result<PostOutcome, ForgeError> {
        let mut pauses = http::pauses(CREATE_RETRIES);
        let mut may_have_created = false;
        loop {
            if let Some(outcome) = self.settle(limit)? {
                return Ok(if may_have_created && outcome != PostOutcome::Outrun {
                    PostOutcome::Created
                } else {
                    outcome
                });
            }
            if self.message.is_clean {
                return Ok(PostOutcome::NotNeeded);
            }
            may_have_created = true;
            let payload = json!({ "body": self.message.body(limit, self.head.as_ref(), None) });
            match (self.client.create(&self.forge.comments_path(), &payload), pauses.next()) {
                // The comment may exist all the same, so look before trying again.
                (Err(error), Some(pause)) if error.is_uncertain() => std::thread::sleep(pause),
                (Err(error), _) => return Err(error),
                (Ok(created), _) => {
                    let (BotAccount::Known(logins) | BotAccount::Presumed(logins)) = &mut self.identity;
                    logins.extend(self.forge.comment(&created).map(|comment| comment.author));
                    // Another run may have created one at the same time.
                    let is_outrun = self.settle(limit).is_ok_and(|outcome| outcome == Some(PostOutcome::Outrun));
                    return Ok(if is_outrun { PostOutcome::Outrun } else { PostOutcome::Created });
                }
            }
        }
    }

    /// Leaves one comment, with the latest verdict. Every run keeps the same one. None if there is none.
    fn settle(&self, limit: usize) -> Result<Option<PostOutcome>, ForgeError> {
        let mut own = self.own_comments()?;
        own.sort_by_key(|comment| {
            let revision = RunMarker::read(&comment.body).revision;
            (Reverse(revision.is_of(self.head.as_ref())), Reverse(revision.run), comment.id)
        });
        let Some((kept, extra)) = own.split_first() else { return Ok(None) };
        let seal = matches!(self.identity, BotAccount::Presumed(_)).then(|| self.seal(&kept.author));
        let (outcome, body) = match self.message.body(limit, self.head.as_ref(), seal) {
            _ if !self.may_replace(kept) => (PostOutcome::Outrun, kept.body.clone()),
            body if body.trim() == kept.body.trim() => (PostOutcome::Unchanged, body),
            body => self.edit(kept, &body).map(|()| (PostOutcome::Updated, body))?,
        };
        for comment in extra {
            match self.client.send("DELETE", self.client.url(&self.forge.edit(comment.id).1), None) {
                Ok(_) | Err(ForgeError::Refused { status: 404, .. }) => {}
                // What cannot be removed is at least not left out of date.
                Err(_) => self.edit(comment, &body)?,
            }
        }
        Ok(Some(outcome))
    }

    /// No forge can make an edit depend on what the comment says. So a run that is behind edits no
    /// other commit's verdict at all, since the newest run may be writing there at this moment.
    fn may_replace(&self, comment: &Comment) -> bool {
        let (own, present) = (&self.message.revision, RunMarker::read(&comment.body).revision);
        match &self.head {
            _ if own.is_of(present.commit.as_ref()) => true,
            Some(head) => own.is_of(Some(head)),
            None => own.run.zip(present.run).is_none_or(|(own, present)| own >= present),
        }
    }

    /// Anyone can paste a marker, and workflows share a login, so both must match.
    fn own_comments(&self) -> Result<Vec<Comment>, ForgeError> {
        let entries = self.client.list(&self.forge.comments_path())?;
        let (BotAccount::Known(logins) | BotAccount::Presumed(logins)) = &self.identity;
        let marker = self.message.marker();
        let mut marked: Vec<Comment> = entries.iter().filter_map(|entry| self.forge.comment(entry)).collect();
        marked.retain(|comment| comment.body.trim_start().starts_with(&marker));
        let sealed =
            marked.iter().filter(|comment| RunMarker::read(&comment.body).seal == Some(self.seal(&comment.author)));
        let logins: Vec<String> = logins.iter().cloned().chain(sealed.map(|comment| comment.author.clone())).collect();
        marked.retain(|comment| logins.iter().any(|login| login.eq_ignore_ascii_case(&comment.author)));
        Ok(marked)
    }

    /// Only the token's holder can make it, and a copy under another name does not fit.
    fn seal(&self, author: &str) -> String {
        let digest = Sha256::digest(format!("poolguard seal\n{author}\n{}", self.target.token.expose()));
        digest[..12].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn edit(&self, comment: &Comment, body: &str) -> Result<(), ForgeError> {
        let (method, path) = self.forge.edit(comment.id);
        self.client.send(method, self.client.url(&path), Some(&json!({ "body": body }))).map(drop)
    }
}
