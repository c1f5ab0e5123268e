//! `--format junit`: XML with a suite for each solution of each problem, and a test for each case.

use std::io::{self, Write};
use std::time::Duration;

use super::Format;
use crate::model::{CaseReport, Verdict};
use crate::render::report::SolutionReport;
use crate::render::{Report, failures, text};
use crate::support::Diagnostic;

inventory::submit! {
    Format::new("junit", write)
}

/// The name of the suite that holds what went wrong outside of any case.
const SETUP_SUITE: &str = "casebook";

struct Suite {
    name: String,
    /// The element `<properties>`, or nothing.
    properties: String,
    tests: Vec<Test>,
}

struct Test {
    name: String,
    result: TestResult,
    time: Duration,
    /// The elements inside `<testcase>`.
    body: String,
}

#[derive(Clone, Copy, PartialEq)]
enum TestResult {
    Passed,
    Failure,
    Error,
    Skipped,
}

fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut suites: Vec<Suite> = report.solutions.iter().map(solution_suite).collect();
    let setup = setup_suite(report);
    if !setup.tests.is_empty() {
        suites.push(setup);
    }

    let all_tests: Vec<&Test> = suites.iter().flat_map(|suite| &suite.tests).collect();
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>")?;
    writeln!(out, "<testsuites name=\"casebook\" {}>", totals(&all_tests))?;
    for suite in &suites {
        write_suite(suite, out)?;
    }
    writeln!(out, "</testsuites>")
}

fn write_suite(suite: &Suite, out: &mut dyn Write) -> io::Result<()> {
    let suite_name = escape(&suite.name);
    let tests: Vec<&Test> = suite.tests.iter().collect();
    writeln!(
        out,
        "  <testsuite name=\"{suite_name}\" {} skipped=\"{}\">",
        totals(&tests),
        count(&tests, TestResult::Skipped)
    )?;
    write!(out, "{}", suite.properties)?;
    for test in tests {
        write!(
            out,
            "    <testcase classname=\"{suite_name}\" name=\"{}\" time=\"{:.6}\"",
            escape(&test.name),
            test.time.as_secs_f64()
        )?;
        if test.body.is_empty() {
            writeln!(out, "/>")?;
        } else {
            writeln!(out, ">\n{}    </testcase>", test.body)?;
        }
    }
    writeln!(out, "  </testsuite>")
}

/// Returns the attributes that count these tests and add up their times.
fn totals(tests: &[&Test]) -> String {
    let time: Duration = tests.iter().map(|test| test.time).sum();
    format!(
        "tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3}\"",
        tests.len(),
        count(tests, TestResult::Failure),
        count(tests, TestResult::Error),
        time.as_secs_f64()
    )
}

fn count(tests: &[&Test], result: TestResult) -> usize {
    tests.iter().filter(|test| test.result == result).count()
}

fn solution_suite(solution: &SolutionReport) -> Suite {
    let heading = &solution.heading;
    let scores = [
        ("score", heading.score),
        ("max_score", heading.max_score),
        ("mean_relative", heading.mean_relative),
    ];
    Suite {
        name: solution.name(),
        properties: properties("    ", &scores),
        tests: solution.cases.iter().map(case_test).collect(),
    }
}

fn case_test(case: &CaseReport) -> Test {
    let verdict = case.verdict;
    let result = match verdict {
        Verdict::AC => TestResult::Passed,
        Verdict::CE | Verdict::JE => TestResult::Error,
        _ if case.failed => TestResult::Failure,
        // This is `SKIP`, or `RAN` where nothing was to be compared.
        _ => TestResult::Skipped,
    };

    let mut body = String::new();
    // Only a raw score or partial credit is written, since any other score follows from the
    // verdict.
    if case.is_raw_score || verdict == Verdict::PC {
        body += &properties("      ", &[("score", case.score)]);
    }
    if case.cached {
        body += "      <properties><property name=\"cached\" value=\"true\"/></properties>\n";
    }
    let message = escape(&format!("{verdict}: {}", case.summary()));
    match result {
        TestResult::Passed => {}
        TestResult::Skipped => body += &format!("      <skipped message=\"{message}\"/>\n"),
        TestResult::Failure => body += &explanation("failure", &message, case),
        TestResult::Error => body += &explanation("error", &message, case),
    }
    if !case.stderr.is_empty() {
        let stderr = escape(&case.stderr);
        body += &format!("      <system-err>{stderr}</system-err>\n");
    }

    Test {
        name: format!("{}::{}", case.id.problem, case.id.case),
        result,
        time: case.cpu.unwrap_or_default(),
        body,
    }
}

/// Returns the element called `tag` that explains a failed case. `message` is escaped already.
fn explanation(tag: &str, message: &str, case: &CaseReport) -> String {
    let verdict = case.verdict;
    let text = escape(&failures::explain_without_colour(case));
    format!("      <{tag} type=\"{verdict}\" message=\"{message}\">{text}\n</{tag}>\n")
}

/// Returns a suite with a test for each of the report's errors, and one for an interruption.
fn setup_suite(report: &Report) -> Suite {
    let mut errors = report.errors.clone();
    if report.interrupted {
        errors.push(Diagnostic::new("the run was interrupted"));
    }
    let mut tests = Vec::new();
    for (index, error) in errors.iter().enumerate() {
        tests.push(error_test(index + 1, error));
    }
    Suite {
        name: SETUP_SUITE.into(),
        properties: String::new(),
        tests,
    }
}

/// Returns a test that fails with `error`, an error that belongs to no case. `number` goes into the
/// test's name, since viewers take two tests of one name for one test.
fn error_test(number: usize, error: &Diagnostic) -> Test {
    let name = match error.place.file.as_ref().or(error.problem.as_ref()) {
        Some(place) => format!("error {number}: {place}"),
        None => format!("error {number}"),
    };
    let body = format!(
        "      <error type=\"setup\" message=\"{}\">{}</error>\n",
        escape(error.message.lines().next().unwrap_or_default()),
        escape(&text::diagnostic(error))
    );
    Test {
        name,
        result: TestResult::Error,
        time: Duration::ZERO,
        body,
    }
}

/// Returns a line with a `<property>` for each score that has a value, or an empty string if none
/// has.
fn properties(indent: &str, scores: &[(&str, Option<f64>)]) -> String {
    let mut elements = String::new();
    for (name, score) in scores {
        if let Some(score) = score {
            elements += &format!("<property name=\"{name}\" value=\"{score}\"/>");
        }
    }
    if elements.is_empty() {
        return elements;
    }
    format!("{indent}<properties>{elements}</properties>\n")
}

/// Makes text safe for an element or an attribute. What XML forbids becomes a visible escape.
fn escape(raw: &str) -> String {
    maud::html!((text::escape_lines(raw))).into_string()
}
