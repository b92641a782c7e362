//! Progress on standard error. Nothing is drawn unless that is a terminal, and nothing stays.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A smaller dump is read before anyone wonders.
const LARGE_DUMP: u64 = 16 << 20;

/// For work of unknown length. It names its step with `set_message`.
pub fn spinner() -> ProgressBar {
    let spinner = styled(ProgressBar::new_spinner(), "{spinner} {wide_msg} {elapsed}");
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner
}

pub fn of_dump(bytes: u64) -> ProgressBar {
    if bytes < LARGE_DUMP {
        return ProgressBar::hidden();
    }
    styled(ProgressBar::new(bytes), "Reading the cluster evidence {wide_bar} {bytes} of {total_bytes}")
}

pub fn of_scenarios() -> ProgressBar {
    styled(ProgressBar::no_length(), "Playing the scenarios {wide_bar} {pos} of {len}")
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are constants");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
