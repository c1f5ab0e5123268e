//! A run as JUnit XML: a suite for each solution of each problem, and a test for each case.

use std::fmt::Write;
use std::time::Duration;

use super::record::{Document, Record, aside};
use super::{failures, text};
use crate::model::Verdict;
use crate::support::Diagnostic;

/// The suite of what went wrong outside of any case.
const SETUP: &str = "casebook";

/// The ways in which a test does not pass.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Failure,
    Error,
    Skipped,
}

struct Test {
    mark: Option<Mark>,
    time: Duration,
    xml: String,
}

/// The whole document.
pub(crate) fn document(report: &Document) -> String {
    let mut suites: Vec<(String, String, Vec<Test>)> = Vec::new();
    for (heading, results) in report.sections() {
        let name = text::escape(&heading.problem) + &aside(&heading.solution);
        let tests = results
            .iter()
            .map(|result| of_case(&name, result))
            .collect();
        let scores = [
            ("score", heading.score),
            ("max_score", heading.max_score),
            ("mean_relative", heading.mean_relative),
        ];
        suites.push((name, properties("    ", &scores), tests));
    }
    let interruption = report
        .interrupted
        .then(|| Diagnostic::new("the run was interrupted"));
    let errors: Vec<Test> = report
        .errors
        .iter()
        .chain(&interruption)
        .zip(1..)
        .map(of_error)
        .collect();
    if !errors.is_empty() {
        suites.push((SETUP.into(), String::new(), errors));
    }

    let mut out = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let all = suites.iter().flat_map(|(.., tests)| tests);
    let _ = writeln!(out, "<testsuites name=\"casebook\" {}>", totals(all));
    for (name, properties, tests) in &suites {
        let skipped = tests
            .iter()
            .filter(|test| test.mark == Some(Mark::Skipped))
            .count();
        let (name, totals) = (escape(name), totals(tests.iter()));
        let _ = writeln!(
            out,
            "  <testsuite name=\"{name}\" {totals} skipped=\"{skipped}\">"
        );
        out += properties;
        out.extend(tests.iter().map(|test| test.xml.as_str()));
        out += "  </testsuite>\n";
    }
    out + "</testsuites>\n"
}

/// Text for an element or an attribute. What XML forbids becomes a visible escape.
fn escape(words: &str) -> String {
    maud::html!((text::escape_lines(words))).into_string()
}

/// The element for those of `scores` that there are, if there are any.
fn properties(indent: &str, scores: &[(&str, Option<f64>)]) -> String {
    let each = scores.iter().filter_map(|&(name, score)| {
        Some(format!("<property name=\"{name}\" value=\"{}\"/>", score?))
    });
    let all = Some(String::from_iter(each)).filter(|all| !all.is_empty());
    all.map(|all| format!("{indent}<properties>{all}</properties>\n"))
        .unwrap_or_default()
}

fn totals<'a>(tests: impl Iterator<Item = &'a Test> + Clone) -> String {
    let count = |mark| tests.clone().filter(|test| test.mark == Some(mark)).count();
    format!(
        "tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3}\"",
        tests.clone().count(),
        count(Mark::Failure),
        count(Mark::Error),
        tests
            .clone()
            .map(|test| test.time)
            .sum::<Duration>()
            .as_secs_f64()
    )
}

fn of_case(suite: &str, result: &Record) -> Test {
    let mark = match result.verdict {
        Verdict::AC => None,
        Verdict::CE | Verdict::JE => Some(Mark::Error),
        _ if result.failed => Some(Mark::Failure),
        _ => Some(Mark::Skipped),
    };
    let (verdict, time) = (result.verdict, result.cpu.unwrap_or_default());
    let message = escape(&format!("{verdict}: {}", result.summary()));
    let explained = |tag: &str| {
        let words = escape(&failures::plain(result)) + "\n";
        format!("      <{tag} type=\"{verdict}\" message=\"{message}\">{words}</{tag}>\n")
    };
    let mut inner = match mark {
        None => String::new(),
        Some(Mark::Skipped) => format!("      <skipped message=\"{message}\"/>\n"),
        Some(Mark::Failure) => explained("failure"),
        Some(Mark::Error) => explained("error"),
    };
    let score = result
        .score
        .filter(|_| result.raw || verdict == Verdict::PC);
    inner.insert_str(0, &properties("      ", &[("score", score)]));
    if !result.stderr.is_empty() {
        let _ = writeln!(
            inner,
            "      <system-err>{}</system-err>",
            escape(&result.stderr)
        );
    }
    let name = format!("{}::{}", result.id.problem, result.id.case);
    Test {
        mark,
        time,
        xml: testcase(suite, &name, time, &inner),
    }
}

/// The number keeps names apart, since viewers take two tests of one name for one.
fn of_error((error, number): (&Diagnostic, usize)) -> Test {
    let place = error.place.file.as_ref().or(error.problem.as_ref());
    let name = format!(
        "error {number}{}",
        place.map(|it| format!(": {it}")).unwrap_or_default()
    );
    let inner = format!(
        "      <error type=\"setup\" message=\"{}\">{}</error>\n",
        escape(error.message.lines().next().unwrap_or_default()),
        escape(&text::diagnostic(error))
    );
    let time = Duration::ZERO;
    Test {
        mark: Some(Mark::Error),
        time,
        xml: testcase(SETUP, &name, time, &inner),
    }
}

fn testcase(suite: &str, name: &str, time: Duration, inner: &str) -> String {
    let (suite, name, time) = (escape(suite), escape(name), time.as_secs_f64());
    let start = format!("    <testcase classname=\"{suite}\" name=\"{name}\" time=\"{time:.6}\"");
    match inner {
        "" => format!("{start}/>\n"),
        _ => format!("{start}>\n{inner}    </testcase>\n"),
    }
}
