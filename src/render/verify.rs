//! The report of `verify`: each problem's solutions against its groups, and what was found.

use std::fmt::Write;

use serde::Serialize;

use super::record::{self, Document, Record};
use super::style::{self, BAD, BOLD, Conclusion, DIM, GOOD, WARNING, paint};
use super::{Invocation, Reporter, text, words};
use crate::model::{Heading, Hint, Role, Status, Verdict};
use crate::support::text::is_within;
use crate::workflows::verify::{Audit, Audited, Finding, Flaw, Junk, Severity};

/// How many findings of one problem are shown without `-v`.
const SHOWN: usize = 10;

/// Prints that of a run of every solution, with the findings.
pub(crate) fn print_json(audit: &Audit, reporter: &Reporter) {
    #[derive(Serialize)]
    struct Entry<'a> {
        problem: &'a str,
        case: &'a Option<String>,
        solution: &'a Option<String>,
        severity: Severity,
        message: String,
    }
    #[derive(Serialize)]
    struct Whole<'a> {
        /// Keeps `merge` from taking it for a run, and dropping the findings.
        kind: &'static str,
        #[serde(flatten)]
        report: Document,
        findings: Vec<Entry<'a>>,
    }
    let findings = audit
        .problems
        .iter()
        .flat_map(|it| it.findings.iter().map(|finding| (&it.built.problem.id, finding)));
    let findings = findings.map(|(problem, Finding { case, solution, flaw })| Entry {
        problem,
        case,
        solution,
        severity: flaw.severity(),
        message: message(flaw, &reporter.invocation),
    });
    reporter.json(&Whole {
        kind: "verify",
        report: reporter.document(&audit.report),
        findings: findings.collect(),
    });
    reporter.errors(&audit.report.errors);
}

pub(crate) fn print(audit: &Audit, reporter: &Reporter) {
    let report = reporter.document(&audit.report);
    let mut sections = report.sections();
    for audited in &audit.problems {
        let sections = Vec::from_iter(sections.by_ref().take(audited.built.chosen.len()));
        reporter.say(solutions(audited, &sections) + &findings(&audited.findings, reporter));
    }
    reporter.errors(&report.errors);
    let severities = audit.problems.iter().flat_map(|it| &it.findings).map(|it| it.flaw.severity());
    let warnings = severities.clone().filter(|it| *it == Severity::Warning).count();
    let remarks = text::counts(&[
        (severities.count() - warnings, "failure"),
        (report.errors.len(), "error"),
        (warnings, "warning"),
    ]);
    let sizes = vec![
        text::count(
            audit.problems.chunk_by(|a, b| a.built.problem.id == b.built.problem.id).count(),
            "problem",
        ),
        text::count(report.problems.len(), "solution"),
    ];
    let word = match audit.status() {
        _ if report.interrupted => Conclusion::Interrupted,
        Status::Passed => Conclusion::Verified,
        _ => Conclusion::Failed,
    };
    reporter.say(word.line(&[sizes, remarks].concat().join(", ")));
}

/// A problem's heading, and a row for each solution.
fn solutions(
    Audited { built, as_expected, .. }: &Audited,
    sections: &[(&Heading, &[Record])],
) -> String {
    let (id, programs) = (paint(BOLD, text::escape(&built.problem.id)), &built.problem.programs);
    let is_skipped = built.problem.cases.iter().all(|case| case.is_skipped());
    let Some(&(heading, cases)) =
        sections.first().filter(|_| built.obstacle.is_none() && !is_skipped)
    else {
        return format!(
            "{id}  {}\n",
            paint(
                DIM,
                if is_skipped { "not audited, as its cases are skipped" } else { "not audited" }
            )
        );
    };
    let mut parts = vec![text::count(heading.cases, "case")];
    parts.push(
        text::counts(&[(programs.validators.len(), "validator")])
            .pop()
            .unwrap_or("no validator".into()),
    );
    let judges = programs
        .helpers()
        .map(|it| it.0)
        .filter(|it| matches!(it, Role::Checker | Role::Interactor));
    parts.extend(judges.map(|role| role.to_string()));

    let tree = record::groups(heading, cases);
    let mut columns = Vec::from_iter(
        tree.descendants()
            .into_iter()
            .map(|it| Some(text::escape(&it.group.name)).zip(Some(&it.group.name))),
    );
    let in_a_group = |record: &Record| {
        heading.groups.iter().any(|group| is_within(&record.id.case, &group.name))
    };
    columns.extend((!cases.iter().all(in_a_group)).then_some(None));
    let rest = if columns.len() > 1 { "others" } else { "cases" };
    let titles = columns.iter().map(|it| it.as_ref().map_or(rest, |it| &it.0));
    let titles =
        Vec::from_iter(["solution", "expected"].into_iter().chain(titles).chain(["slowest", ""]));
    let rows = built.chosen.iter().zip(sections).zip(as_expected).map(
        |((solution, (_, records)), as_expected)| {
            let mut row =
                vec![text::escape(&solution.name), words::expectation(&solution.expectation)];
            for column in &columns {
                let belongs = |it: &&Record| {
                    column
                        .as_ref()
                        .map_or_else(|| !in_a_group(it), |group| is_within(&it.id.case, group.1))
                };
                let verdicts = Vec::from_iter(records.iter().filter(belongs).map(|it| it.verdict));
                let first = verdicts
                    .iter()
                    .filter(|&&it| it != Verdict::AC)
                    .min_by_key(|&&it| it == Verdict::SKIP);
                row.push(first.map_or(paint(GOOD, "AC"), |&first| {
                    let count = verdicts.iter().filter(|&&it| it == first).count();
                    format!("{} {count}/{}", style::verdict(first), verdicts.len())
                }));
            }
            let slowest = records.iter().filter_map(|it| Some((it.cpu?, it.killed))).max();
            row.push(slowest.map(|(cpu, killed)| text::at_least(killed, cpu)).unwrap_or_default());
            row.push(match as_expected {
                Some(true) => paint(DIM, "ok"),
                Some(false) => paint(BAD, "not as expected"),
                None => paint(DIM, "not judged"),
            });
            row
        },
    );
    format!(
        "{id}  {}\n{}",
        paint(DIM, parts.join(", ")),
        style::columns(&titles, &Vec::from_iter(rows), 0..0)
    )
}

fn findings(findings: &[Finding], reporter: &Reporter) -> String {
    let (mut out, most) =
        (String::new(), if reporter.verbosity.all_cases { usize::MAX } else { SHOWN });
    for Finding { case, solution, flaw } in findings.iter().take(most) {
        let label = match flaw.severity() {
            Severity::Warning => paint(WARNING, "warning:"),
            Severity::Failure => paint(BAD, "failure:"),
            Severity::JudgeError => paint(BAD, "judge error:"),
        };
        let places = [("solution", solution), ("case", case)].into_iter();
        let places = places
            .filter_map(|(kind, name)| Some(format!("{kind} {}", text::escape(name.as_ref()?))));
        let place = places.reduce(|a, b| a + ", " + &b).map(|it| it + ": ").unwrap_or_default();
        let words = text::message(&message(flaw, &reporter.invocation), 19).replace('\n', "\n    ");
        let _ = writeln!(out, "  {label} {place}{words}");
    }
    if findings.len() > most {
        let _ = writeln!(
            out,
            "  {}",
            paint(DIM, format_args!("`-v` shows {} more", findings.len() - most))
        );
    }
    out + "\n"
}

fn message(flaw: &Flaw, invocation: &Invocation) -> String {
    match flaw {
        Flaw::DoesNotCompile(error) => {
            format!("the module does not compile: {}", words::compile_error(error))
        }
        Flaw::Unexpected(expectation, result, others) => {
            let Record { verdict, message, stderr, rerun, .. } =
                Record::new(result, invocation, true);
            let others: String = text::counts(&[(*others, "case")])
                .iter()
                .map(|it| format!(" here, and fails {it} more"))
                .collect();
            let mut out = format!(
                "expected {}, but it gets {verdict}{others}: {message}",
                words::expectation(expectation)
            );
            out.extend(
                (verdict == Verdict::RE && !stderr.is_empty())
                    .then(|| format!("\n{}", text::abridge(&stderr, 10))),
            );
            out + &rerun.map(|rerun| format!("\nrerun: {rerun}")).unwrap_or_default()
        }
        Flaw::NeverShown(expectation) => {
            let it = words::expectation(expectation);
            format!(
                "expected {it}, but no case gives that; add a case that catches it, or expect `AC | {it}`"
            )
        }
        Flaw::NearTimeLimit(share) => {
            format!("the main solution uses {} of the time limit", text::percent(*share))
        }
        Flaw::NearMemoryLimit(share) => {
            format!("the main solution uses {} of the memory limit", text::percent(*share))
        }
        Flaw::Duplicate(first) => format!("its input is a duplicate of `{}`", text::escape(first)),
        Flaw::NoAnswer => "it has no recorded answer; `casebook record` makes one".into(),
        Flaw::InvalidInput(said, blank) => {
            let hint = words::hint_lines(blank.then(|| words::hint(&Hint::BlankLinesAtEnd)));
            format!("the validator refuses its input: {}{hint}", words::said(said))
        }
        Flaw::Misjudged(junk, outcome) => {
            let shown = match junk {
                None => "its answer",
                Some(Junk::Empty) => "an empty output",
                Some(Junk::Text) => "junk",
                Some(Junk::Binary) => "bytes that are not text",
            };
            match outcome.verdict {
                Verdict::AC => format!("the checker accepts {shown}"),
                Verdict::WA => {
                    format!("the checker rejects {shown}: {}", invocation.message(outcome))
                }
                _ => format!("on {shown}, {}", invocation.message(outcome)),
            }
        }
        Flaw::Broken(reason) => invocation.reason(reason),
    }
}
