//! The report of `verify`: each problem's solutions against its groups, and what was found.

use std::collections::HashSet;
use std::fmt::Write;
use std::mem::discriminant;
use std::time::Duration;

use serde::Serialize;

use super::record::{self, Document, Record};
use super::style::{self, BAD, BOLD, Conclusion, DIM, GOOD, WARNING, paint};
use super::{Invocation, Reporter, scores, text, words};
use crate::model::{
    Expectation, ExpectedScore, GroupTree, Heading, Hint, Remedy, Role, Status, Verdict, millis,
};
use crate::support::text::is_within;
use crate::workflows::verify::{
    Audit, Audited, Bound, Finding, Flaw, Junk, Origin, Severity, TimeRange,
};

/// How many findings of one kind are shown for a problem without `-v`.
const SHOWN_OF_A_KIND: usize = 3;

/// Prints that of a run of every solution, with the findings.
pub(crate) fn print_json(audit: &Audit, reporter: &Reporter) {
    #[derive(Serialize)]
    struct Entry<'a> {
        problem: &'a str,
        case: &'a Option<String>,
        solution: &'a Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        group: &'a Option<String>,
        severity: Severity,
        message: String,
    }
    #[derive(Serialize)]
    struct Times<'a> {
        problem: &'a str,
        #[serde(rename = "time_limit_ms", with = "millis")]
        limit: Option<Duration>,
        derived: bool,
        #[serde(rename = "least_ms", with = "millis")]
        least: Option<Duration>,
        #[serde(rename = "most_ms", with = "millis")]
        most: Option<Duration>,
    }
    #[derive(Serialize)]
    struct Whole<'a> {
        /// Keeps `merge` from taking it for a run, and dropping the findings.
        kind: &'static str,
        #[serde(flatten)]
        report: Document,
        findings: Vec<Entry<'a>>,
        time_limits: Vec<Times<'a>>,
    }
    let findings = audit.problems.iter().flat_map(|it| {
        it.findings
            .iter()
            .map(|finding| (&it.built.problem.id, finding))
    });
    let findings = findings.map(
        |(
            problem,
            Finding {
                case,
                solution,
                group,
                flaw,
            },
        )| Entry {
            problem,
            case,
            solution,
            group,
            severity: flaw.severity(),
            message: message(flaw, &reporter.invocation),
        },
    );
    let time_limits = audit.problems.iter().filter_map(|it| {
        let TimeRange {
            limit,
            origin,
            least,
            most,
        } = it.times.as_ref()?;
        let [least, most] = [least, most].map(|it| it.as_ref().map(|it| it.time));
        Some(Times {
            problem: &it.built.problem.id,
            limit: Some(*limit),
            derived: *origin != Origin::Stated,
            least,
            most,
        })
    });
    reporter.json(&Whole {
        kind: "verify",
        report: reporter.document(&audit.report),
        findings: findings.collect(),
        time_limits: time_limits.collect(),
    });
    reporter.errors(&audit.report.errors);
}

pub(crate) fn print(audit: &Audit, reporter: &Reporter) {
    let report = reporter.document(&audit.report);
    let mut sections = report.sections();
    for audited in &audit.problems {
        let sections = Vec::from_iter(sections.by_ref().take(audited.built.chosen.len()));
        let times = audited
            .times
            .as_ref()
            .map(|it| time_range(it, &audited.built.problem.id, reporter));
        reporter.say(
            solutions(audited, &sections)
                + &times.unwrap_or_default()
                + &findings(&audited.findings, reporter),
        );
    }
    reporter.errors(&report.errors);
    let severities = audit
        .problems
        .iter()
        .flat_map(|it| &it.findings)
        .map(|it| it.flaw.severity());
    let warnings = severities
        .clone()
        .filter(|it| *it == Severity::Warning)
        .count();
    let remarks = text::counts(&[
        (severities.count() - warnings, "failure"),
        (report.errors.len(), "error"),
        (warnings, "warning"),
    ]);
    let sizes = vec![
        text::count(
            audit
                .problems
                .chunk_by(|a, b| a.built.problem.id == b.built.problem.id)
                .count(),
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
    Audited {
        built, as_expected, ..
    }: &Audited,
    sections: &[(&Heading, &[Record])],
) -> String {
    let (id, programs) = (
        paint(BOLD, text::escape(&built.problem.id)),
        &built.problem.programs,
    );
    let is_skipped = built.problem.cases.iter().all(|case| case.is_skipped());
    let Some(&(heading, cases)) = sections
        .first()
        .filter(|_| built.obstacle.is_none() && !is_skipped)
    else {
        return format!(
            "{id}  {}\n",
            paint(
                DIM,
                if is_skipped {
                    "not audited, as its cases are skipped"
                } else {
                    "not audited"
                }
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

    let columns = columns(heading, cases);
    let titles = columns.iter().map(|it| &*it.0);
    let titles = Vec::from_iter(
        ["solution", "expected"]
            .into_iter()
            .chain(titles)
            .chain(["points", "slowest", ""]),
    );
    let rows = built.chosen.iter().zip(sections).zip(as_expected).map(
        |((solution, (heading, records)), as_expected)| {
            let mut row = vec![
                text::escape(&solution.name),
                words::expectation(&solution.expectation),
            ];
            for (_, members) in &columns {
                let verdicts = Vec::from_iter(members.iter().map(|&at| records[at].verdict));
                let first = verdicts
                    .iter()
                    .filter(|&&it| it != Verdict::AC)
                    .min_by_key(|&&it| {
                        [Verdict::SKIP, Verdict::RAN, Verdict::PC].map(|mild| it == mild)
                    });
                row.push(first.map_or(paint(GOOD, "AC"), |&first| {
                    let count = verdicts.iter().filter(|&&it| it == first).count();
                    format!("{} {count}/{}", style::verdict(first), verdicts.len())
                }));
            }
            row.push(scores::points_or_total(heading).unwrap_or_default());
            let slowest = records
                .iter()
                .filter_map(|it| Some((it.cpu?, it.killed)))
                .max();
            row.push(
                slowest
                    .map(|(cpu, killed)| text::at_least(killed, cpu))
                    .unwrap_or_default(),
            );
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

/// The groups with none inside them, and then the cases that are in no such group.
fn columns(heading: &Heading, records: &[Record]) -> Vec<(String, Vec<usize>)> {
    let tree = record::groups(heading, records);
    let groups = Vec::from_iter(
        tree.descendants()
            .into_iter()
            .filter(|it| it.inner.is_empty()),
    );
    let grouped: HashSet<&usize> = groups.iter().flat_map(|it| &it.members).collect();
    let others = Vec::from_iter(
        tree.members
            .iter()
            .copied()
            .filter(|it| !grouped.contains(it)),
    );
    let name = if groups.is_empty() { "cases" } else { "others" };
    let groups = groups
        .iter()
        .map(|it| (column_title(it, heading), it.members.clone()));
    Vec::from_iter(groups.chain((!others.is_empty()).then(|| (name.into(), others))))
}

/// A group's name, without the folders where no other group ends in the same.
fn column_title(tree: &GroupTree, heading: &Heading) -> String {
    let name = &tree.group.name;
    let last = |name: &str| name.rsplit('/').next().unwrap_or_default().to_owned();
    let mut namesakes = heading
        .groups
        .iter()
        .filter(|it| last(&it.name) == last(name));
    text::escape(if namesakes.all(|it| is_within(name, &it.name)) {
        last(name)
    } else {
        name.clone()
    })
}

/// `380 ms (near.c on 1)`.
fn bound(Bound { time, killed, id }: &Bound) -> String {
    format!(
        "{} ({} on {})",
        text::at_least(*killed, *time),
        text::escape(&id.solution),
        text::escape(&id.case)
    )
}

/// Nothing where the limit is stated and no solution has to exceed it.
fn time_range(
    TimeRange {
        limit,
        origin,
        least,
        most,
    }: &TimeRange,
    id: &str,
    reporter: &Reporter,
) -> String {
    let limit = text::time_limit(*limit);
    let origin = match origin {
        Origin::Stated if most.is_none() => return String::new(),
        Origin::Stated => String::new(),
        Origin::Derived => {
            let command = reporter
                .invocation
                .command("verify", id, &["--save-time-limit".into()]);
            format!(", derived from the solutions; `{command}` stores it")
        }
        Origin::Saved => ", derived from the solutions and written to problem.toml".into(),
    };
    let ends = [("from", least), ("to", most)].into_iter();
    let ends = String::from_iter(
        ends.filter_map(|(word, it)| Some(format!(" {word} {}", bound(it.as_ref()?)))),
    );
    let ends = if ends.is_empty() {
        ends
    } else {
        format!("\n  the solutions allow a limit{ends}")
    };
    format!(
        "{}\n",
        paint(DIM, format!("  time limit {limit}{origin}{ends}"))
    )
}

/// Without `-v`, the repeats of each kind are folded, so that they hide no other kind.
fn findings(findings: &[Finding], reporter: &Reporter) -> String {
    let most = if reporter.verbosity.all_cases {
        usize::MAX
    } else {
        SHOWN_OF_A_KIND
    };
    let kind_of = |finding: &Finding| {
        (
            finding.flaw.severity(),
            discriminant(&finding.flaw),
            finding.solution.clone(),
        )
    };
    let mut kinds = Vec::new();
    for kind in findings.iter().map(kind_of) {
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    let mut out = String::new();
    for kind in kinds {
        let alike: Vec<&Finding> = findings
            .iter()
            .filter(|other| kind_of(other) == kind)
            .collect();
        for finding in alike.iter().take(most) {
            out += &finding_line(finding, reporter);
        }
        if alike.len() > most {
            let rest = format_args!("`-v` shows {} more of this kind", alike.len() - most);
            let _ = writeln!(out, "  {}", paint(DIM, rest));
        }
    }
    out + "\n"
}

fn finding_line(
    Finding {
        case,
        solution,
        group,
        flaw,
    }: &Finding,
    reporter: &Reporter,
) -> String {
    let label = match flaw.severity() {
        Severity::Warning => paint(WARNING, "warning:"),
        Severity::Failure => paint(BAD, "failure:"),
        Severity::JudgeError => paint(BAD, "judge error:"),
    };
    let mut places = Vec::new();
    for (kind, name) in [("solution", solution), ("group", group), ("case", case)] {
        if let Some(name) = name {
            places.push(format!("{kind} {}", text::escape(name)));
        }
    }
    let place = if places.is_empty() {
        String::new()
    } else {
        places.join(", ") + ": "
    };
    let words = text::message(&message(flaw, &reporter.invocation), 19).replace('\n', "\n    ");
    format!("  {label} {place}{words}\n")
}

fn message(flaw: &Flaw, invocation: &Invocation) -> String {
    match flaw {
        Flaw::DoesNotCompile(error) => {
            format!(
                "the module does not compile: {}",
                words::compile_error(error)
            )
        }
        Flaw::Unexpected(expectation, result, others) => {
            let Record {
                verdict,
                message,
                stderr,
                rerun,
                ..
            } = Record::new(result, invocation, true);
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
            out + &rerun
                .map(|rerun| format!("\nrerun: {rerun}"))
                .unwrap_or_default()
        }
        Flaw::NeverShown(expectation) => {
            let it = words::expectation(&Expectation::of(expectation.expect.clone(), Vec::new()));
            format!(
                "expected {it}, but no case gives that; add a case that catches it, or expect `AC | {it}`"
            )
        }
        Flaw::OtherScore(expected, earned, offered) => {
            let earned = offered.map_or_else(
                || scores::number(*earned),
                |all| scores::fraction((*earned, all)),
            );
            let not_all = if *expected == ExpectedScore::Partial {
                " and not all"
            } else {
                ""
            };
            format!(
                "expected {}{not_all}, but it earns {earned}",
                words::expected_score(*expected)
            )
        }
        Flaw::ShortOfFull(earned, offered) => {
            format!(
                "it is expected to pass, but earns {} points",
                scores::fraction((*earned, *offered))
            )
        }
        Flaw::Unmeetable(why) => text::diagnostic(why),
        Flaw::ThinMargin(
            TimeRange {
                limit, least, most, ..
            },
            [below, above],
        ) => {
            let sides = [(below, least, "has to pass"), (above, most, "has to fail")].into_iter();
            let sides = sides
                .filter(|it| *it.0)
                .filter_map(|(_, it, duty)| Some(format!("{} {duty}", bound(it.as_ref()?))));
            format!(
                "the time limit of {} has a thin margin: {}; another machine may give other verdicts",
                text::time_limit(*limit),
                Vec::from_iter(sides).join(", and ")
            )
        }
        Flaw::NearTimeLimit(share) => {
            format!(
                "the main solution uses {} of the time limit",
                text::percent(*share)
            )
        }
        Flaw::NearMemoryLimit(share) => {
            format!(
                "the main solution uses {} of the memory limit",
                text::percent(*share)
            )
        }
        Flaw::Duplicate(first) => format!("its input is a duplicate of `{}`", text::escape(first)),
        Flaw::NoAnswer(Remedy::OtherAuthor) => {
            "a range of `seeds` cannot be recorded; name a solution to trust in `answer_from`"
                .into()
        }
        Flaw::NoAnswer(_) => "it has no recorded answer; `casebook record` makes one".into(),
        Flaw::InvalidInput(said, blank) => {
            let hint = words::hint_lines(blank.then(|| words::hint(&Hint::BlankLinesAtEnd)));
            format!(
                "the validator refuses its input: {}{hint}",
                words::said(said)
            )
        }
        Flaw::Misjudged(junk, outcome) => {
            let shown = junk.map_or("its answer", kind_of);
            match outcome.verdict {
                Verdict::AC => format!("the checker accepts {shown}"),
                Verdict::PC => format!(
                    "the checker gives {shown} a part of the credit: {}",
                    invocation.message(outcome)
                ),
                Verdict::WA => {
                    format!(
                        "the checker rejects {shown}: {}",
                        invocation.message(outcome)
                    )
                }
                _ => format!("on {shown}, {}", invocation.message(outcome)),
            }
        }
        Flaw::Indulged(junk) => format!("the checker accepts {}, for no points", kind_of(*junk)),
        Flaw::Broken(reason) => invocation.reason(reason),
    }
}

fn kind_of(junk: Junk) -> &'static str {
    match junk {
        Junk::Empty => "an empty output",
        Junk::Text => "junk",
        Junk::Binary => "bytes that are not text",
    }
}
