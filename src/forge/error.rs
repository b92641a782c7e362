//! Why a comment was not posted.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum ForgeError {
    #[error("the forge could not be reached: {0}")]
    Transport(String),
    #[error("the forge answered {status}: {said}")]
    Refused { status: u16, said: String },
    #[error("the forge limits the rate of requests, for longer than poolguard waits")]
    Throttled,
    #[error("the forge's answer {0}")]
    Unexpected(#[from] UnexpectedResponse),
    #[error(transparent)]
    Setup(#[from] SetupError),
}

#[derive(Debug, thiserror::Error)]
pub enum UnexpectedResponse {
    #[error("is not a list of comments; check --api-url")]
    NoList,
    #[error("has more than {0} pages")]
    TooManyPages(usize),
    #[error("points to another host, where the token does not follow")]
    OtherHost,
    #[error("does not say who the token's user is")]
    NoUser,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("this is no CI job that poolguard knows; pass --forge, --api-url, --repo and --pr")]
    UnknownForge,
    #[error("the forge's address is not known; pass --api-url")]
    NoAddress,
    #[error("the API address is not an http or https URL")]
    BadAddress,
    #[error("the repository is not known; pass --repo")]
    NoRepository,
    #[error("this job is not for exactly one pull request; pass --pr")]
    NoPullRequest,
    #[error("there is no token; set POOLGUARD_TOKEN or {variable}")]
    NoToken { variable: &'static str },
    #[error("no PEM certificate could be read from {}", .0.display())]
    NoCertificate(PathBuf),
    #[error("the token or the address holds characters that HTTP does not allow")]
    Unsendable,
}

impl ForgeError {
    /// Whether the request may have taken effect all the same.
    pub(super) fn is_uncertain(&self) -> bool {
        matches!(self, ForgeError::Transport(_) | ForgeError::Refused { status: 500.., .. })
    }

    pub fn is_forbidden(&self) -> bool {
        matches!(self, ForgeError::Refused { status: 401 | 403, .. })
    }
}
