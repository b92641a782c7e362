//! Reading outside files within the stated limits.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

pub const CONFIG_FILE: &str = ".poolguard.toml";

/// How large one kind of file may be.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    kind: &'static str,
    mebibytes: u64,
}

pub const PLAN: Limit = Limit { kind: "a plan", mebibytes: 1280 };
pub const DUMP: Limit = Limit { kind: "cluster evidence", mebibytes: 4096 };
/// YAML is parsed whole, into several times its size.
pub const YAML_DUMP: Limit = Limit { kind: "cluster evidence in YAML; JSON may be larger", mebibytes: 512 };
pub const SETTINGS: Limit = Limit { kind: "a configuration file or profile", mebibytes: 16 };
pub const SOURCE: Limit = Limit { kind: "a Terraform file", mebibytes: 16 };

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("is over the size limit of {} MiB for {}", .0.mebibytes, .0.kind)]
    TooLarge(Limit),
    #[error("does not fit in this machine's memory (the size limit for {} is {} MiB)", .0.kind, .0.mebibytes)]
    OutOfMemory(Limit),
    #[error("is not UTF-8, nor UTF-16 with a byte-order mark; it may be truncated, or saved in another encoding")]
    Encoding,
}

/// Where serde_json stopped. Its own message is never passed on, since it may quote the input.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("line {line}, column {column}")]
pub struct Position {
    line: usize,
    column: usize,
}

impl Position {
    pub fn of(error: &serde_json::Error) -> Position {
        Position { line: error.line(), column: error.column() }
    }
}

pub fn read_file(path: &Path, limit: Limit) -> Result<Vec<u8>, InputError> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit.bytes() {
        return Err(InputError::TooLarge(limit));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize).map_err(|_| InputError::OutOfMemory(limit))?;
    fill(bytes, file, limit)
}

/// A pipe has no size to check, so it is cut off at the limit.
pub fn open(path: &Path, limit: Limit) -> Result<impl Read + use<>, InputError> {
    let file = File::open(path)?;
    if file.metadata()?.len() > limit.bytes() { Err(InputError::TooLarge(limit)) } else { Ok(file.take(limit.bytes())) }
}

/// The stream as UTF-8, with no byte-order mark.
pub fn decoded(stream: impl Read) -> impl Read {
    BufReader::new(encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream))
}

pub fn read_stream(stream: impl Read, limit: Limit) -> Result<Vec<u8>, InputError> {
    fill(Vec::new(), stream, limit)
}

fn fill(mut bytes: Vec<u8>, stream: impl Read, limit: Limit) -> Result<Vec<u8>, InputError> {
    match stream.take(limit.bytes() + 1).read_to_end(&mut bytes) {
        Ok(size) if size as u64 > limit.bytes() => Err(InputError::TooLarge(limit)),
        Ok(_) => Ok(bytes),
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Err(InputError::OutOfMemory(limit)),
        Err(error) => Err(error.into()),
    }
}

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, InputError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (_, _, true) => Err(InputError::Encoding),
    }
}

pub fn read_text(path: &Path, limit: Limit) -> Result<String, InputError> {
    Ok(decode(&read_file(path, limit)?)?.into_owned())
}

impl Limit {
    pub fn bytes(self) -> u64 {
        self.mebibytes << 20
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_stream_ends_at_the_limit() {
        let error = read_stream(io::repeat(b' '), SETTINGS).unwrap_err();
        assert!(error.to_string().contains("16 MiB"));
    }
}
