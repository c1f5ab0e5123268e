//! Failures with their explanations, as text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::excerpts::Detail;
use super::record::{self, Document, Record};
use super::style::{self, BOLD, DIM, HINT, paint};
use super::{text, words};
use crate::model::{Heading, Verdict};

/// How many failures of a solution are explained, and how many more are named.
const EXPLAINED: usize = 3;
const NAMED: usize = 10;

/// The failures of one solution to explain, which are the first `most` and the first with each
/// verdict, and the others.
pub(super) fn select<'a>(
    records: impl IntoIterator<Item = &'a Record>,
    most: usize,
) -> [Vec<&'a Record>; 2] {
    let mut failures = Vec::from_iter(records.into_iter().filter(|it| it.failed));
    // What kept a solution from running is the same for each of its cases.
    failures.dedup_by(|a, b| a.input_bytes.is_none() && a.message == b.message);
    let (mut seen, mut parts) = (BTreeSet::new(), [Vec::new(), Vec::new()]);
    for (index, failure) in failures.into_iter().enumerate() {
        parts[usize::from(!seen.insert(failure.verdict) && index >= most)].push(failure);
    }
    parts
}

/// The failures of one solution; with `all`, each of them explained.
pub(super) fn of_solution<'a>(
    heading: &Heading,
    records: impl IntoIterator<Item = &'a Record>,
    all: bool,
) -> String {
    let [explained, others] = select(records, if all { usize::MAX } else { EXPLAINED });
    let mut out: String = explained.into_iter().map(|it| explain(it) + "\n").collect();
    for failure in others.iter().take(NAMED) {
        let _ = writeln!(
            out,
            "{}  {}",
            title(failure),
            text::clip(failure.summary(), 120)
        );
    }
    for more in text::counts(&[(others.len(), "more failure")]) {
        let line = format!("{}: `-v` explains {more}", text::escape(&heading.problem));
        let _ = writeln!(out, "{}\n", paint(DIM, line));
    }
    out
}

fn title(Record { id, verdict, .. }: &Record) -> String {
    let name = if *verdict == Verdict::CE {
        id.problem.clone()
    } else {
        format!("{}::{}", id.problem, id.case)
    };
    format!(
        "{} {}{}",
        style::verdict(*verdict),
        paint(BOLD, text::escape(name)),
        record::aside(&id.solution)
    )
}

/// All that is known of a failure.
pub(super) fn explain(record: &Record) -> String {
    let rerun = record
        .rerun
        .as_deref()
        .map(|it| suggestion("rerun:", it))
        .unwrap_or_default();
    format!(
        "{}\n{}{rerun}",
        title(record),
        reasons(
            &record.message,
            &record.hints,
            &record.details,
            &record.stderr
        )
    )
}

/// As [`explain`], without colour.
pub(crate) fn plain(record: &Record) -> String {
    anstream::adapter::strip_str(&explain(record)).to_string()
}

pub(super) fn suggestion(label: &str, command: &str) -> String {
    format!("  {} {command}\n", paint(DIM, label))
}

/// A message, which ends with `hints`, its excerpts and standard error, indented.
pub(super) fn reasons(message: &str, hints: &[String], details: &[Detail], stderr: &str) -> String {
    let plain = message
        .lines()
        .count()
        .saturating_sub(words::hint_lines(hints).matches('\n').count());
    let line = |(at, line): (usize, &str)| {
        format!(
            "  {}\n",
            if at < plain {
                line.into()
            } else {
                paint(HINT, line)
            }
        )
    };
    let mut out: String = message.lines().enumerate().map(line).collect();
    let stderr = Detail::new("standard error", text::abridge(stderr, 20));
    for detail in details
        .iter()
        .chain([&stderr])
        .filter(|detail| !detail.text.is_empty())
    {
        let _ = writeln!(out, "  {}", paint(DIM, format_args!("{}:", detail.title)));
        out.extend(
            detail
                .text
                .lines()
                .map(|line| format!("    {line}").trim_end().to_owned() + "\n"),
        );
    }
    out
}

/// One line for a whole run.
pub(super) fn last_line(report: &Document) -> String {
    let mut counts = BTreeMap::<Verdict, usize>::new();
    report
        .cases
        .iter()
        .for_each(|result| *counts.entry(result.verdict).or_default() += 1);
    let counts = counts
        .iter()
        .map(|(verdict, count)| format!("{count} {verdict}"));
    let counts = counts.chain(text::counts(&[(report.errors.len(), "error")]));
    let counts = counts
        .reduce(|a, b| a + ", " + &b)
        .unwrap_or("no cases".into());
    report.conclusion().line(&match report.problem_count() {
        0 if !report.errors.is_empty() => format!("nothing was judged, {counts}"),
        problems => format!("{counts} in {}", text::count(problems, "problem")),
    })
}
