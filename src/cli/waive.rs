//! `poolguard waive`: writes a waiver for each blocking finding into the settings.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

use super::args::{Expiry, WaiveArgs};
use super::console::Console;
use super::{COULD_NOT_CHECK, output};
use crate::findings::Finding;
use crate::policy::config::edit;
use crate::report::{Failure, Report};
use crate::util::grouping::distinct;
use crate::util::text::{self, counted, listed, printable, quoted};

const DAYS_BY_DEFAULT: i64 = 30;

/// A settings file as it will be.
struct Rewrite<'r> {
    file: &'r Path,
    text: String,
    added: usize,
    pruned: usize,
}

pub fn run(mut report: Report, inputs: &[PathBuf], args: &WaiveArgs, console: &Console) -> Result<u8, Failure> {
    output::deliver(&mut report, &args.check, inputs, |_| None, console);
    if !report.failures.is_empty() {
        return Ok(COULD_NOT_CHECK);
    }
    let today = Offset::UTC.to_datetime(Timestamp::now()).date();
    let last_day = last_day(args.expires, today)?;
    let chosen = chosen(&report, &args.only)?;
    let ending = last_day
        .map(|day| format!("expires = {day}"))
        .into_iter()
        .chain([format!("reason = {}", quoted(&args.reason))]);
    let ending = Vec::from_iter(ending);
    let mut rewrites = Vec::new();
    for (file, findings) in &chosen {
        let waivers = distinct(findings.iter().map(|finding| finding.waiver_ending_in(&ending)));
        let rewrite = rewrite(file, &waivers, args.prune.then_some(today));
        rewrites.push(rewrite.map_err(|cause| Failure::new(file.display(), cause, None))?);
    }
    rewrites.retain(|rewrite| rewrite.added + rewrite.pruned > 0);
    for Rewrite { file, text, .. } in &rewrites {
        output::replace(file, text)
            .map_err(|error| Failure::new(file.display(), format!("cannot be written: {error}"), None))?;
    }
    let findings = chosen.values().flatten().map(|finding| describe(finding));
    let lines = findings.chain(rewrites.iter().map(|rewrite| closing(rewrite, last_day, &report)));
    let lines = lines.chain(rewrites.is_empty().then(|| "Nothing blocks, so nothing was written.".to_owned()));
    console
        .print(&text::without_commands(&lines.map(|line| printable(&line).into_owned() + "\n").collect::<String>()))?;
    Ok(0)
}

/// None for waivers that never expire.
fn last_day(expiry: Option<Expiry>, today: Date) -> Result<Option<Date>, Failure> {
    match expiry {
        None => Ok(Some(today.saturating_add(DAYS_BY_DEFAULT.days()))),
        Some(Expiry::Never) => Ok(None),
        Some(Expiry::On(day)) if day < today => Err(Failure::new(format!("--expires {day}"), "is in the past", None)),
        Some(Expiry::On(day)) => Ok(Some(day)),
    }
}

/// By the settings file of each plan, also where that plan has none to waive.
fn chosen<'r>(report: &'r Report, only: &[String]) -> Result<BTreeMap<PathBuf, Vec<&'r Finding>>, Failure> {
    let waivable = || report.findings().filter(|(_, finding)| !finding.waiver.is_empty());
    if let Some(unknown) = only.iter().find(|wanted| waivable().all(|(_, finding)| finding.fingerprint != **wanted)) {
        let help = format!("those of this run are {}", listed(waivable().map(|(_, finding)| &finding.fingerprint)));
        let help = waivable().next().map(|_| help.as_str());
        return Err(Failure::new(format!("--only {unknown}"), "is the fingerprint of no error or warning", help));
    }
    let mut by_file: BTreeMap<PathBuf, Vec<&Finding>> = BTreeMap::new();
    for plan in &report.plans {
        let is_chosen = |finding: &&Finding| {
            if only.is_empty() { finding.is_blocking } else { only.contains(&finding.fingerprint) }
        };
        let findings = plan.findings.iter().filter(|finding| !finding.waiver.is_empty()).filter(is_chosen);
        by_file.entry(absolute(&plan.settings_file)).or_default().extend(findings);
    }
    Ok(by_file)
}

/// One spelling for a file that two plans reach by different paths, whether or not it exists.
fn absolute(file: &Path) -> PathBuf {
    let in_real_folder =
        || Some(std::fs::canonicalize(super::workspace::folder_of(file)).ok()?.join(file.file_name()?));
    std::fs::canonicalize(file).ok().or_else(in_real_folder).unwrap_or(file.to_owned())
}

/// The cause completes a sentence that starts with the file.
fn rewrite<'r>(file: &'r Path, waivers: &[Vec<String>], expired_before: Option<Date>) -> Result<Rewrite<'r>, String> {
    let old = match std::fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            return Err("is not UTF-8, and such a file is not edited".to_owned());
        }
        read => read.map_err(|error| format!("cannot be read: {error}"))?,
    };
    let (text, pruned) = edit::with_waivers(&old, waivers, expired_before).map_err(|error| error.to_string())?;
    if text != old && output::is_read_only(file) {
        return Err("is read-only".to_owned());
    }
    Ok(Rewrite { file, text, added: waivers.len(), pruned })
}

fn describe(finding: &Finding) -> String {
    let lost = Some(listed(&finding.at_risk.data_lost))
        .filter(|lost| !lost.is_empty())
        .map(|lost| format!(" It loses {lost}."));
    format!(
        "Waived {} ({}) at {}: {}.{}",
        finding.rule,
        finding.fingerprint,
        finding.address,
        finding.message.summary,
        lost.unwrap_or_default()
    )
}

fn closing(rewrite: &Rewrite<'_>, last_day: Option<Date>, report: &Report) -> String {
    let until = last_day.map_or("with no expiry".to_owned(), |day| format!("in force until {day}"));
    let added = (rewrite.added > 0).then(|| format!("added {}, {until}", counted(rewrite.added, "waiver")));
    let pruned = (rewrite.pruned > 0).then(|| format!("took out {}", counted(rewrite.pruned, "expired waiver")));
    format!(
        "{}: {}.",
        report.places.for_reader(rewrite.file),
        Vec::from_iter(added.into_iter().chain(pruned)).join("; ")
    )
}
