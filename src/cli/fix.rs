//! `poolguard fix`: prints the findings' patches as one diff, and applies them.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use atomic_write_file::AtomicWriteFile;

use super::args::FixArgs;
use super::console::Console;
use super::{COULD_NOT_CHECK, output};
use crate::findings::Patching;
use crate::fix::{Rewrite, Series};
use crate::report::{Failure, Format, Report, human};
use crate::util::text::{counted, listed};

const PLAN_AGAIN: &str = "plan again, and pass the new plan";

pub fn run(mut report: Report, inputs: &[PathBuf], args: &FixArgs, console: &Console) -> Result<u8, Failure> {
    let stale = report.findings().filter_map(|(_, finding)| match &finding.patching {
        Patching::Stale(file) => Some(report.places.for_reader(file)),
        _ => None,
    });
    let stale: BTreeSet<String> = stale.collect();
    report.failures.extend(stale.iter().map(|file| Failure::new(file, "no longer matches the plan", Some(PLAN_AGAIN))));
    // In another format the report takes the place of the diff, which it holds.
    let prints_diff = args.check.format == Format::Human;
    let printed = |report: &Report| output::standard(report, &args.check, console).filter(|_| !prints_diff);
    output::deliver(&mut report, &args.check, inputs, printed, console);
    if !report.failures.is_empty() {
        return Ok(COULD_NOT_CHECK);
    }
    let mut series = Series::default();
    if !report.findings().filter_map(|(_, finding)| finding.offer()).all(|offer| series.add(&offer.patch)) {
        return Err(Failure::new(
            "two plans",
            "ask for different edits of the same lines",
            Some("fix one plan at a time"),
        ));
    }
    if prints_diff {
        console.print(&report.places.diff(&series.diff()))?;
    }
    let rewrites = series.rewrites();
    if args.write {
        write(&rewrites, &report)?;
    }
    console.explain(|look| human::render_patches(&report, look));
    let unpatched = report.findings().filter(|(_, finding)| finding.is_blocking && finding.offer().is_none()).count();
    console.tell(&closing(rewrites.len(), unpatched, args));
    Ok(u8::from(unpatched > 0))
}

fn closing(files: usize, unpatched: usize, args: &FixArgs) -> String {
    let done = match files {
        0 => "There is nothing to patch.".to_owned(),
        _ if args.write => format!("Patched {}. Plan again, and check the new plan.", counted(files, "file")),
        _ => format!("Nothing was written. With --write, the diff is applied to {}.", counted(files, "file")),
    };
    match unpatched {
        0 => done,
        1 => format!("{done} 1 blocking finding has no patch."),
        _ => format!("{done} {unpatched} blocking findings have no patch."),
    }
}

/// Every new file is complete before any takes its place. If one then cannot, the others get their old text back.
fn write(rewrites: &[Rewrite], report: &Report) -> Result<(), Failure> {
    let name = |rewrite: &Rewrite| report.places.for_reader(rewrite.path());
    let failure =
        |rewrite: &Rewrite, error: io::Error| Failure::new(name(rewrite), format!("cannot be written: {error}"), None);
    let mut prepared = Vec::new();
    for rewrite in rewrites {
        if !is_as_read(rewrite).map_err(|error| failure(rewrite, error))? {
            return Err(Failure::new(name(rewrite), "changed while it was being read", Some(PLAN_AGAIN)));
        }
        prepared.push((rewrite, prepare(rewrite).map_err(|error| failure(rewrite, error))?));
    }
    for (position, (rewrite, file)) in prepared.into_iter().enumerate() {
        if let Err(error) = file.commit() {
            let patched = rewrites[..position].iter().filter(|done| restore(done).is_err());
            let help = Some(listed(patched.map(name)))
                .filter(|names| !names.is_empty())
                .map(|names| format!("restore {names}, which stayed patched"));
            return Err(Failure { help, ..failure(rewrite, error) });
        }
    }
    Ok(())
}

fn is_as_read(rewrite: &Rewrite) -> io::Result<bool> {
    Ok(if rewrite.is_new() {
        !rewrite.path().exists()
    } else {
        std::fs::read(rewrite.path())? == rewrite.old().as_bytes()
    })
}

fn restore(rewrite: &Rewrite) -> io::Result<()> {
    if rewrite.is_new() {
        std::fs::remove_file(rewrite.path())
    } else {
        output::replace(rewrite.path(), &rewrite.old())
    }
}

fn prepare(rewrite: &Rewrite) -> io::Result<AtomicWriteFile> {
    if output::is_read_only(rewrite.path()) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut file = AtomicWriteFile::open(rewrite.path())?;
    file.write_all(rewrite.new_text().as_bytes())?;
    Ok(file)
}
