//! The report of `bench` for a terminal.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Write;

use anstyle::Style;

use super::model::{self, Section, TimedCase};
use super::{Bench, Figures, Trend};
use crate::plugin::verdict::Verdict;
use crate::report::style::{self, BAD, BOLD, DIM, GOOD, WARNING, paint};
use crate::report::{Status, human};
use crate::text;

/// A problem with more cases than this shows only its slowest, and those that failed or changed.
const FOLD_ABOVE: usize = 20;
const SLOWEST: usize = 5;
const NOTABLE: usize = 15;

/// How many failures of a solution are explained, beyond the first with each verdict.
const EXPLAINED: usize = 3;

pub(super) const TITLES: [&str; 9] =
    ["case", "solution", "median", "min", "spread", "memory", "of limit", "ratio", "baseline"];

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
        of.spread_text(),
        peak_kib.map(|kib| format!("{:.1} MiB", kib as f64 / 1024.0)).unwrap_or_default(),
        of.limit_share.map(text::percent).unwrap_or_default().replace("under ", "<"),
        of.ratio_text(),
        of.change_text(),
    ]
}

struct Row {
    cells: [String; 9],
    look: Style,
    trend: Option<Trend>,
    /// Already painted.
    remark: String,
}

impl Row {
    fn new(name: &str, solution: &str, figures: &Figures, peak_kib: Option<u64>) -> Self {
        Self {
            cells: cells(name, solution, figures, peak_kib),
            look: Style::new(),
            trend: figures.trend,
            remark: if figures.noisy { paint(WARNING, "noisy") } else { String::new() },
        }
    }

    fn of_case(name: &str, TimedCase { result, figures, .. }: &TimedCase) -> Self {
        let mut row = Self::new(name, &result.solution, figures, result.peak_kib);
        if result.verdict != Verdict::AC {
            let verdict = paint(style::of_verdict(result.verdict), result.verdict);
            row.remark = format!("{verdict} {}", text::clip(result.summary(), 60));
        }
        row
    }
}

/// The tables, then the failures with their explanations.
pub(crate) fn body(bench: &Bench, all_cases: bool) -> String {
    let tables = bench.problems().map(|solutions| problem(solutions, all_cases));
    tables.chain(bench.sections.iter().map(|section| failures(section, all_cases))).collect()
}

fn problem(solutions: &[Section], all_cases: bool) -> String {
    let heading = &solutions[0].heading;
    let mut out = paint(BOLD, text::escape(&heading.problem));
    if let Some(title) = &heading.title {
        let _ = write!(out, "  {}", paint(DIM, text::clip(&text::escape(title), 100)));
    }
    let shown = shown_cases(solutions, all_cases);
    let mut rows = Vec::new();
    // A name stands once, on the row of the first solution.
    let once = |name: &str, place: usize| if place == 0 { name.to_owned() } else { String::new() };
    for &index in &shown {
        rows.extend(solutions.iter().enumerate().map(|(place, section)| {
            let case = &section.cases[index];
            Row::of_case(&once(&case.result.case, place), case)
        }));
    }
    let folded = heading.cases - shown.len();
    if folded > 0 {
        let mut first = None;
        for (place, section) in solutions.iter().enumerate() {
            let rest = section.cases.iter().enumerate().filter(|(at, _)| !shown.contains(at));
            let rest = rest.map(|(_, case)| case);
            let mut figures = Figures::together(rest.clone());
            first.iter().for_each(|first| figures.relate(first));
            let name = once(&format!("{folded} more (-v)"), place);
            let row = Row::new(&name, &section.heading.solution, &figures, model::peak_kib(rest));
            rows.push(Row { look: DIM, ..row });
            first.get_or_insert(figures);
        }
    }
    if heading.cases > 1 {
        let name = format!("all {} cases", heading.cases);
        rows.extend(solutions.iter().enumerate().map(|(place, it)| Row {
            look: BOLD,
            ..Row::new(&once(&name, place), &it.heading.solution, &it.total, it.peak_kib)
        }));
    }
    let only_main = matches!(solutions, [only] if only.heading.solution == crate::build::MAIN);
    if only_main {
        rows.iter_mut().for_each(|row| row.cells[1].clear());
    }
    format!("{out}\n{}\n", align(&rows))
}

/// The places of the cases that get rows of their own.
fn shown_cases(solutions: &[Section], all_cases: bool) -> BTreeSet<usize> {
    let count = solutions[0].cases.len();
    if all_cases || count <= FOLD_ABOVE {
        return (0..count).collect();
    }
    let across = |index: usize| solutions.iter().map(move |section| &section.cases[index]);
    let is_notable =
        |case: &TimedCase| case.result.failed || case.figures.trend >= Some(Trend::Unconfirmed);
    let notable = (0..count).filter(|&index| across(index).any(is_notable)).take(NOTABLE);
    let mut slowest: Vec<usize> = (0..count).collect();
    slowest.sort_by_key(|&index| Reverse(across(index).map(|case| case.figures.median).max()));
    notable.chain(slowest.into_iter().take(SLOWEST)).collect()
}

/// The rows under their titles, without the columns that are empty.
fn align(rows: &[Row]) -> String {
    let widths: [usize; 9] = std::array::from_fn(|column| {
        match rows.iter().map(|row| style::width(&row.cells[column])).max() {
            None | Some(0) => 0,
            Some(widest) => widest.min(50).max(TITLES[column].len()),
        }
    });
    let titles =
        Row { cells: TITLES.map(String::from), look: DIM, trend: None, remark: String::new() };
    let mut out = String::new();
    for row in [&titles].into_iter().chain(rows) {
        let mut line = String::new();
        for (column, cell) in row.cells.iter().enumerate().filter(|(at, _)| widths[*at] > 0) {
            let gap = " ".repeat(widths[column].saturating_sub(style::width(cell)));
            let look = match (TITLES[column], row.trend) {
                ("baseline", Some(Trend::Slower)) => BAD,
                ("baseline", Some(Trend::Faster)) => GOOD,
                ("baseline", _) => DIM,
                _ => row.look,
            };
            let cell = if cell.is_empty() { String::new() } else { paint(look, cell) };
            let _ = match column {
                0 | 1 => write!(line, "  {cell}{gap}"),
                _ => write!(line, "  {gap}{cell}"),
            };
        }
        let _ = writeln!(out, "{}", format!("{line}  {}", row.remark).trim_end());
    }
    out
}

fn failures(section: &Section, all_cases: bool) -> String {
    let mut failed: Vec<_> =
        section.cases.iter().map(|it| &it.result).filter(|it| it.failed).collect();
    failed.dedup_by(|a, b| a.verdict == Verdict::CE && a.message == b.message);
    let (mut out, mut seen, mut unexplained) = (String::new(), BTreeSet::new(), 0);
    for (index, result) in failed.into_iter().enumerate() {
        match seen.insert(result.verdict) || index < EXPLAINED || all_cases {
            true => out += &(human::explain(result) + "\n"),
            false => unexplained += 1,
        }
    }
    if unexplained > 0 {
        let more = text::count(unexplained, "more failure");
        let line = format!("{}: `-v` explains {more}", text::escape(&section.heading.problem));
        let _ = writeln!(out, "{}\n", paint(DIM, line));
    }
    out
}

/// One word for it all, and the counts behind that word.
pub(crate) fn conclusion(bench: &Bench) -> (&'static str, String) {
    let word = match bench.status() {
        _ if bench.interrupted => "Interrupted",
        Status::Passed if bench.cases().all(|it| it.result.verdict == Verdict::AC) => "Passed",
        Status::Passed => "Finished",
        _ => "Failed",
    };
    let runs = bench.cases().map(|case| case.figures.runs).filter(|&runs| runs > 0);
    let mut line = format!(
        "{} timed in {}",
        text::count(runs.clone().count(), "case"),
        text::count(bench.problems().count(), "problem")
    );
    let _ = match runs.clone().min().zip(runs.max()) {
        Some((least, most)) if least == most => write!(line, ", {} each", text::count(most, "run")),
        Some((least, most)) => write!(line, ", {least} to {most} runs each"),
        None => Ok(()),
    };
    let failed = bench.cases().filter(|case| case.result.failed).count();
    if failed > 0 {
        let _ = write!(line, "; {failed} failed");
    }
    if !bench.errors.is_empty() {
        let _ = write!(line, "; {}", text::count(bench.errors.len(), "error"));
    }
    if let Some(reference) = &bench.baseline {
        use Trend::*;
        let counts = [Slower, Unconfirmed, Faster, Same, InputChanged, New]
            .map(|trend| (bench.count(trend), trend));
        let counts = counts.iter().filter(|&&(count, trend)| count > 0 || trend == Same);
        let counts: Vec<String> = counts.map(|(count, trend)| format!("{count} {trend}")).collect();
        let _ = write!(line, "; against `{}`: {}", reference.name, counts.join(", "));
    }
    (word, line)
}

/// The [`conclusion`], in colour.
pub(crate) fn last_line(bench: &Bench) -> String {
    let (word, counts) = conclusion(bench);
    let look = match word {
        "Passed" => GOOD,
        "Failed" => BAD,
        _ => WARNING,
    };
    format!("{}: {counts}\n", paint(look, word))
}
