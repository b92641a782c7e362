//! JUnit XML: a suite for each kind of scenario, and a case for each scenario.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::audit::{Audit, ScenarioResult};
use crate::report::junit::{finished, named};
use crate::util::text::printable_lines;

pub fn render(audit: &Audit) -> String {
    let mut xml = quick_junit::Report::new("poolguard audit");
    for alike in audit.scenarios.chunk_by(|a, b| a.kind == b.kind) {
        let mut suite = TestSuite::new(alike[0].kind.name());
        suite.add_test_cases(alike.iter().map(|scenario| case(scenario, &audit.conclusion.missing)));
        xml.add_test_suite(suite);
    }
    for kind in &audit.conclusion.unplayed {
        let (mut suite, mut status) = (TestSuite::new(kind.name()), TestCaseStatus::skipped());
        status.set_message(kind.unplayed());
        suite.add_test_case(named(kind.name(), kind.name(), status));
        xml.add_test_suite(suite);
    }
    finished(&xml)
}

/// Only a scenario that is survived passes. One that need not be, or that the evidence leaves open, is skipped.
fn case(scenario: &ScenarioResult, missing: &[String]) -> TestCase {
    let lines = scenario.lists.lines();
    let (mut status, message) = match scenario.survives {
        Some(true) => (TestCaseStatus::success(), String::new()),
        Some(false) if scenario.fails() => {
            (TestCaseStatus::non_success(NonSuccessKind::Failure), "It is not survived.".to_owned())
        }
        Some(false) => (TestCaseStatus::skipped(), "It is not survived, and need not be.".to_owned()),
        None => (TestCaseStatus::skipped(), missing.join(" ")),
    };
    status.set_message(printable_lines(&message)).set_description(printable_lines(&lines.join("\n")));
    named(&scenario.name, scenario.kind.name(), status)
}
