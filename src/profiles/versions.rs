//! Provider versions, which a plan does not record.

use semver::Version;

use crate::util::input::InputError;

#[derive(Clone, Debug)]
pub struct ProviderVersion {
    pub number: Version,
    pub origin: VersionOrigin,
}

#[derive(Clone, Copy, Debug)]
pub enum VersionOrigin {
    Flag,
    LockFile,
}

#[derive(Clone, Debug, Default)]
pub struct Versions {
    named: Vec<(String, Version)>,
    locked: Vec<(String, Version)>,
}

#[derive(Debug, thiserror::Error)]
pub enum LockError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("is not valid HCL at line {line}")]
    Syntax { line: usize },
    #[error("has a provider without a name or a version")]
    Incomplete,
}

pub fn parse_version(text: &str) -> Result<Version, semver::Error> {
    Version::parse(text.trim().trim_start_matches('v'))
}

/// `aws`, for the source address `host/hashicorp/aws`.
pub fn short_name(source: &str) -> &str {
    source.rsplit('/').next().unwrap_or(source)
}

impl Versions {
    /// `named` comes from the command line, and `lock_file` is the text of `.terraform.lock.hcl`.
    pub fn new(named: &[(String, Version)], lock_file: &str) -> Result<Versions, LockError> {
        let body = hcl_edit::parser::parse_body(lock_file)
            .map_err(|error| LockError::Syntax { line: error.location().line() })?;
        let mut locked = Vec::new();
        for block in body.get_blocks("provider") {
            let version =
                block.body.get_attribute("version").and_then(|version| parse_version(version.value.as_str()?).ok());
            match (block.labels.first(), version) {
                (Some(source), Some(version)) => locked.push((source.to_string(), version)),
                _ => return Err(LockError::Incomplete),
            }
        }
        Ok(Versions { named: named.to_vec(), locked })
    }

    /// Each provider of the lock file, by its source address.
    pub fn locked(&self) -> &[(String, Version)] {
        &self.locked
    }

    /// Where several entries fit, the oldest counts, since fixes come later.
    pub fn of(&self, provider: &str) -> Option<ProviderVersion> {
        let oldest = |entries: &[(String, Version)], origin| {
            let fitting = entries.iter().filter(|(source, _)| same_provider(source, provider));
            fitting.map(|(_, number)| number).min().map(|number| ProviderVersion { number: number.clone(), origin })
        };
        oldest(&self.named, VersionOrigin::Flag).or_else(|| oldest(&self.locked, VersionOrigin::LockFile))
    }
}

/// Compares name and namespace as far as both give them. Terraform and OpenTofu use different hosts.
pub fn same_provider(a: &str, b: &str) -> bool {
    a.rsplit('/').zip(b.rsplit('/')).take(2).all(|(a, b)| a.eq_ignore_ascii_case(b))
}
