//! The tables of `bench` for a terminal.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anstyle::Style;

use super::Timings;
use crate::model::{MAIN, Verdict};
use crate::render::style::{self, BAD, BOLD, DIM, GOOD, WARNING, paint};
use crate::render::{Record, Reporter, failures, overview, record, table, text};
use crate::workflows::bench::{Bench, Figures, Section, TimedCase, Trend};

/// A problem with more cases than this shows only its slowest, and those that failed or changed.
const FOLD_ABOVE: usize = 20;
const SLOWEST: usize = 5;
const NOTABLE: usize = 15;

pub(super) const TITLES: [&str; 9] = [
    "case", "solution", "median", "min", "spread", "memory", "of limit", "ratio", "baseline",
];

/// The cells under [`TITLES`], as plain text.
pub(super) fn cells(
    name: &str,
    solution: &str,
    of: &Figures,
    peak_kib: Option<u64>,
) -> [String; 9] {
    [
        text::escape(name),
        text::escape(solution),
        of.median.map_or("-".into(), text::time),
        of.min.map(text::time).unwrap_or_default(),
        super::spread(of),
        peak_kib.map(text::memory).unwrap_or_default(),
        of.limit_share
            .map(text::percent)
            .unwrap_or_default()
            .replace("under ", "<"),
        super::ratio(of),
        super::change(of),
    ]
}

pub(super) const CHANGES: [&str; 5] = ["", "case", "before", "now", "change"];

/// The cells under [`CHANGES`]: what has become slower and then what faster, each with the most first.
pub(super) fn changes(bench: &Bench<Record>) -> Vec<[String; 5]> {
    let moved = [Trend::Slower, Trend::Unconfirmed, Trend::Faster].map(Some);
    let mut cases = Vec::from_iter(
        bench
            .cases()
            .filter(|case| moved.contains(&case.figures.trend)),
    );
    cases.sort_by_key(|it| {
        Reverse((
            it.figures.trend,
            (it.figures.change.unwrap_or(0.0).abs() * 1e6) as u64,
        ))
    });
    let row = |TimedCase {
                   result: Record { id, .. },
                   figures,
                   ..
               }: &TimedCase<Record>| {
        let (change, name) = (
            super::change(figures),
            text::escape(format!("{}::{}", id.problem, id.case)),
        );
        let (share, trend) = change.split_once(' ').unwrap_or_default();
        let [before, now] = [figures.baseline_median, figures.median]
            .map(|it| it.map(text::time).unwrap_or_default());
        [
            trend.into(),
            name + &record::aside(&id.solution),
            before,
            now,
            share.into(),
        ]
    };
    cases.into_iter().map(row).collect()
}

/// The tables, the failures with their explanations, the problems, and what has changed.
pub(super) fn body(timings: &Timings, reporter: &Reporter) -> String {
    let (bench, all_cases) = (&timings.bench, reporter.verbosity.all_cases);
    let has_failure = |all: &&[Section<Record>]| {
        all.iter()
            .flat_map(|it| &it.cases)
            .any(|it| it.result.failed)
    };
    let shown = bench
        .problems()
        .filter(|solutions| !reporter.is_brief() || has_failure(solutions));
    let tables = shown.map(|solutions| problem(solutions, all_cases));
    let failures = |it: &Section<Record>| {
        failures::of_solution(
            &it.heading,
            it.cases.iter().map(|case| &case.result),
            all_cases,
        )
    };
    let mut out: String = tables.chain(bench.sections.iter().map(failures)).collect();
    out.extend(
        timings
            .growth
            .iter()
            .map(|finding| finding.table(all_cases)),
    );
    out += &overview::table(timings.standings(), all_cases);

    let (mut changes, faster) = (changes(bench), bench.count(Trend::Faster));
    let left_out = faster.saturating_sub(if all_cases { faster } else { NOTABLE });
    changes.truncate(changes.len() - left_out);
    if overview::has_several(&timings.standings()) && !changes.is_empty() {
        let first_faster = changes.len() - (faster - left_out);
        let rows = changes.into_iter().enumerate().map(|(index, mut row)| {
            row[0] = paint(if index < first_faster { BAD } else { GOOD }, &row[0]);
            row.into()
        });
        out += &style::columns(&CHANGES, &Vec::from_iter(rows), 2..5);
        out.extend((left_out > 0).then(|| {
            format!(
                "  {}\n",
                paint(DIM, format!("{left_out} more are faster; `-v` shows them"))
            )
        }));
        out += "\n";
    }
    out
}

fn problem(solutions: &[Section<Record>], all_cases: bool) -> String {
    let (heading, shown, mut rows) = (
        &solutions[0].heading,
        shown_cases(solutions, all_cases),
        Vec::new(),
    );
    let only_main = solutions.len() == 1 && heading.solution == MAIN;
    let mut add = |name: &str,
                   place: usize,
                   look: Style,
                   figures: &Figures,
                   peak_kib,
                   result: Option<&Record>| {
        // A name stands once, on the row of the first solution.
        let solution = if only_main {
            ""
        } else {
            &solutions[place].heading.solution
        };
        let [plain @ .., change] = cells(
            if place == 0 { name } else { "" },
            solution,
            figures,
            peak_kib,
        );
        let trend = match figures.trend {
            Some(Trend::Slower) => BAD,
            Some(Trend::Faster) => GOOD,
            _ => DIM,
        };
        let remark = match result.filter(|it| it.verdict != Verdict::AC) {
            Some(it) => format!(
                "{} {}",
                style::verdict(it.verdict),
                text::clip(it.summary(), 60)
            ),
            None => paint(WARNING, if figures.noisy { "noisy" } else { "" }),
        };
        rows.push(
            plain
                .iter()
                .map(|cell| paint(look, cell))
                .chain([paint(trend, change), remark])
                .collect(),
        );
    };
    for &index in &shown {
        for (place, section) in solutions.iter().enumerate() {
            let TimedCase {
                result, figures, ..
            } = &section.cases[index];
            add(
                &result.id.case,
                place,
                Style::new(),
                figures,
                result.peak_kib,
                Some(result),
            );
        }
    }
    let (folded, mut first) = (heading.cases - shown.len(), None);
    for (place, section) in solutions.iter().enumerate().filter(|_| folded > 0) {
        let rest = (0..heading.cases)
            .filter(|at| !shown.contains(at))
            .map(|at| &section.cases[at]);
        let mut figures = Figures::together(rest.clone());
        first.iter().for_each(|first| figures.relate(first));
        add(
            &format!("{folded} more (-v)"),
            place,
            DIM,
            &figures,
            rest.filter_map(|it| it.result.peak_kib).max(),
            None,
        );
        first.get_or_insert(figures);
    }
    for (place, section) in solutions.iter().enumerate().filter(|_| heading.cases > 1) {
        add(
            &format!("all {} cases", heading.cases),
            place,
            BOLD,
            &section.total,
            section.peak_kib,
            None,
        );
    }
    table::caption(heading, None)
        + &style::columns(&[&TITLES[..], &[""]].concat(), &rows, 2..9)
        + "\n"
}

/// The places of the cases that get rows of their own.
fn shown_cases(solutions: &[Section<Record>], all_cases: bool) -> BTreeSet<usize> {
    let count = solutions[0].cases.len();
    if all_cases || count <= FOLD_ABOVE {
        return (0..count).collect();
    }
    let across = |index: usize| solutions.iter().map(move |section| &section.cases[index]);
    let is_notable = |case: &TimedCase<Record>| {
        case.result.failed || case.figures.trend >= Some(Trend::Unconfirmed)
    };
    let notable = (0..count)
        .filter(|&index| across(index).any(is_notable))
        .take(NOTABLE);
    let mut slowest: Vec<usize> = (0..count).collect();
    slowest.sort_by_key(|&index| Reverse(across(index).map(|case| case.figures.median).max()));
    notable.chain(slowest.into_iter().take(SLOWEST)).collect()
}
