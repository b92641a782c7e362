//! Annotations for GitHub Actions.

use super::{Report, places};
use crate::findings::Severity;
use crate::util::text;

/// The runner keeps ten annotations of each level in a step, and 4,096 characters of each.
const MOST_PER_LEVEL: usize = 10;
const LONGEST_MESSAGE: usize = 4000;

pub fn render(report: &Report) -> String {
    let mut out = String::new();
    for failure in report.failures.iter().take(MOST_PER_LEVEL) {
        out += &command(
            "error",
            &[("title", "poolguard could not check".to_owned())],
            &text::printable_lines(&failure.message),
        );
    }
    let levels: Vec<String> =
        report.places.levels_for_forge(&report.let_through).into_iter().map(|(_, sentence)| sentence).collect();
    if !levels.is_empty() {
        out += &command("notice", &[("title", "poolguard levels".to_owned())], &levels.join("\n"));
    }
    let findings = report.worst_first();
    for (severity, level) in [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Note, "notice")] {
        for (plan, finding) in findings.iter().filter(|(_, finding)| finding.severity == severity).take(MOST_PER_LEVEL)
        {
            let mut properties = Vec::new();
            if let Some(span) = places::own_span(finding) {
                properties.push(("file", report.places.for_forge(&span.file)));
                properties.extend(
                    [("line", span.line), ("col", span.columns.0), ("endColumn", span.columns.1)]
                        .map(|(name, number)| (name, number.to_string())),
                );
            }
            let label = if report.plans.len() > 1 { format!(" in {}", plan.path) } else { String::new() };
            properties.push(("title", format!("poolguard {}{label}", finding.rule)));
            out += &command(level, &properties, &finding.plain_text());
        }
    }
    if !report.plans.is_empty() {
        out += &format!("poolguard: {}. {}\n", report.tally(), report.scope());
    }
    text::without_inline_commands(&out)
}

fn command(level: &str, properties: &[(&str, String)], message: &str) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |(name, value): &(&str, String)| {
        format!("{name}={}", escape(&text::printable(value)).replace(':', "%3A").replace(',', "%2C"))
    };
    let properties: Vec<String> = properties.iter().map(property).collect();
    format!("::{level} {}::{}\n", properties.join(","), escape(&text::shortened(message, LONGEST_MESSAGE)))
}
