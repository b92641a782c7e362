//! Runs terraform or kubectl, within a time limit and a size limit.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::util::input::{self, InputError, Limit};
use crate::util::text;

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("is not installed, or not on the PATH")]
    Missing,
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("gave no answer within {} seconds", .0.as_secs())]
    TimedOut(Duration),
    #[error("printed output that {0}")]
    Output(InputError),
    #[error("failed:\n{0}")]
    Failed(String),
}

/// The standard output of `command`, if it succeeds.
pub fn output(command: &mut Command, patience: Duration, limit: Limit) -> Result<Vec<u8>, ProcessError> {
    let deadline = Instant::now() + patience;
    let left = || deadline.saturating_duration_since(Instant::now());
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => ProcessError::Missing,
        _ => ProcessError::Io(error),
    })?;
    let stdout = collect(child.stdout.take(), limit);
    let stderr = collect(child.stderr.take(), input::SETTINGS);
    let mut finish = || {
        let printed = stdout.recv_timeout(left()).map_err(|_| ProcessError::TimedOut(patience))?;
        let printed = printed.map_err(ProcessError::Output)?;
        if child.wait_timeout(left())?.ok_or(ProcessError::TimedOut(patience))?.success() {
            return Ok(printed);
        }
        let said = stderr.recv_timeout(left()).ok().and_then(Result::ok).unwrap_or_default();
        Err(ProcessError::Failed(text::shortened(String::from_utf8_lossy(&said).trim(), 4000).into_owned()))
    };
    finish().inspect_err(|_| _ = child.kill())
}

/// Reads on a thread that is never joined, since an auth plugin may hold the pipe open.
fn collect(pipe: Option<impl Read + Send + 'static>, limit: Limit) -> mpsc::Receiver<Result<Vec<u8>, InputError>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || pipe.map(|pipe| sender.send(input::read_stream(pipe, limit))));
    receiver
}
