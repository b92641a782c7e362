//! Standard output for the report, and standard error for everything else.

use std::io::{self, Write};

use anstream::AutoStream;
use clap::ColorChoice;

use crate::report::{Failure, Places};
use crate::report::{TerminalStyle, human};
use crate::util::paths::repository_of;
use crate::util::text;

pub struct Console {
    pub look: TerminalStyle,
    error_look: TerminalStyle,
}

impl Console {
    pub fn new(choice: ColorChoice) -> Console {
        let size = terminal_size::terminal_size_of(io::stdout());
        let width = size.map_or(TerminalStyle::PLAIN.width, |(width, _)| usize::from(width.0).clamp(50, 120));
        let look = |detected: anstream::ColorChoice| TerminalStyle {
            has_color: choice == ColorChoice::Always
                || choice == ColorChoice::Auto && detected != anstream::ColorChoice::Never,
            is_terminal: size.is_some(),
            width,
        };
        Console { look: look(AutoStream::choice(&io::stdout())), error_look: look(AutoStream::choice(&io::stderr())) }
    }

    /// A reader that has gone away is no failure, and changes no verdict.
    pub fn print(&self, text: &str) -> Result<(), Failure> {
        let mut stdout = AutoStream::always(io::stdout().lock());
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Failure::new("standard output", format!("cannot be written: {error}"), None))
            }
            _ => Ok(()),
        }
    }

    pub fn tell(&self, line: &str) {
        _ = writeln!(io::stderr(), "{}", text::without_commands(&text::printable(line)));
    }

    /// Finished text for standard error, which `render` lays out.
    pub fn explain(&self, render: impl FnOnce(TerminalStyle) -> String) {
        _ = AutoStream::always(io::stderr()).write_all(render(self.error_look).as_bytes());
    }

    pub fn fail(&self, failure: &Failure) {
        self.explain(|look| human::render_failure(failure, &places(), look));
    }
}

pub fn places() -> Places {
    let current = std::fs::canonicalize(".").unwrap_or_default();
    let checkout = repository_of(&current);
    let workspace = || {
        ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"]
            .iter()
            .find_map(|name| std::fs::canonicalize(std::env::var_os(name)?).ok())
    };
    Places { repository: checkout.or_else(workspace).unwrap_or_else(|| current.clone()), current }
}
