//! JUnit XML: a suite for each plan, and a case for each finding.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{PlanReport, Report};
use crate::findings::Finding;
use crate::util::text::{self, counted, printable};

pub fn render(report: &Report) -> String {
    let mut xml = quick_junit::Report::new("poolguard");
    for plan in &report.plans {
        let mut suite = TestSuite::new(&*printable(&plan.path));
        let checked = format!("read {}", counted(plan.resource_changes, "resource change"));
        suite.add_test_case(named(&checked, &plan.path, TestCaseStatus::success()));
        suite.add_test_cases(plan.findings.iter().map(|finding| case(report, plan, finding)));
        xml.add_test_suite(suite);
    }
    for failure in &report.failures {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(&*printable(&failure.message)).set_description(text::printable_lines(&failure.message));
        let mut suite = TestSuite::new(&*printable(&failure.subject));
        suite.add_test_case(named("could not check", &failure.subject, status));
        xml.add_test_suite(suite);
    }
    for (file, sentence) in report.places.levels_for_forge(&report.let_through) {
        let mut status = TestCaseStatus::skipped();
        status.set_message(sentence.as_str());
        let mut suite = TestSuite::new(&*printable(&file));
        suite.add_test_case(named(&sentence, &file, status));
        xml.add_test_suite(suite);
    }
    finished(&xml)
}

pub(super) fn finished(xml: &quick_junit::Report) -> String {
    text::without_commands(&xml.to_string().expect("writing to memory cannot fail"))
}

pub(super) fn named(name: &str, class: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(&*printable(name), status);
    case.set_classname(&*printable(class));
    case
}

fn case(report: &Report, plan: &PlanReport, finding: &Finding) -> TestCase {
    let mut status = match &finding.waived {
        Some(_) => TestCaseStatus::skipped(),
        None if finding.is_blocking => TestCaseStatus::non_success(NonSuccessKind::Failure),
        None => TestCaseStatus::success(),
    };
    status.set_message(finding.one_line()).set_description(finding.plain_text());
    // GitLab drops all but the first of equal names, and a deposed pool shares its address.
    let mut case =
        named(&format!("{} {} ({})", finding.rule, finding.address, finding.fingerprint), &plan.path, status);
    if !finding.is_blocking {
        case.set_system_out(finding.plain_text());
    }
    case.extra.insert("file".into(), printable(&report.places.anchor(plan, finding).file).as_ref().into());
    case
}
