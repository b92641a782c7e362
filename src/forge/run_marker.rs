//! What a comment records, unseen, of the run that wrote it.

use std::fmt;
use std::str::FromStr;

const START: &str = "<!-- poolguard-run";

/// A commit's id, or at least its first seven digits.
#[derive(Clone, Debug, PartialEq)]
pub struct Commit(String);

#[derive(Debug, thiserror::Error)]
#[error("a commit is 7 to 64 hexadecimal digits")]
pub struct NoCommit;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Revision {
    pub commit: Option<Commit>,
    /// The CI system's number for the run. A later push has a higher one.
    pub run: Option<u64>,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct RunMarker {
    pub revision: Revision,
    /// Shows a token that cannot ask for its user which comment it wrote.
    pub seal: Option<String>,
}

impl FromStr for Commit {
    type Err = NoCommit;

    fn from_str(text: &str) -> Result<Commit, NoCommit> {
        let is_id = (7..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_hexdigit());
        is_id.then(|| Commit(text.to_ascii_lowercase())).ok_or(NoCommit)
    }
}

impl Commit {
    pub fn is(&self, other: &Commit) -> bool {
        self.0.starts_with(&other.0) || other.0.starts_with(&self.0)
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Revision {
    pub(super) fn is_of(&self, commit: Option<&Commit>) -> bool {
        self.commit.as_ref().zip(commit).is_some_and(|(own, other)| own.is(other))
    }
}

impl RunMarker {
    /// Only the first line counts, since the rest holds text from a plan.
    pub fn read(body: &str) -> RunMarker {
        let fields =
            body.trim_start().lines().next().and_then(|line| line.split_once(START)).map_or("", |(_, rest)| rest);
        let field = |name: &str| fields.split(' ').find_map(|field| field.strip_prefix(name)?.strip_prefix('='));
        RunMarker {
            revision: Revision {
                commit: field("commit").and_then(|commit| commit.parse().ok()),
                run: field("run").and_then(|run| run.parse().ok()),
            },
            seal: field("seal").map(str::to_owned),
        }
    }
}

impl fmt::Display for RunMarker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = [
            self.revision.commit.as_ref().map(|commit| format!(" commit={commit}")),
            self.revision.run.map(|run| format!(" run={run}")),
            self.seal.as_ref().map(|seal| format!(" seal={seal}")),
        ];
        let fields: String = fields.into_iter().flatten().collect();
        if fields.is_empty() { Ok(()) } else { write!(f, "{START}{fields} -->") }
    }
}
