//! The tables of `bench`: the times of the cases, and the cases that changed since a baseline or
//! a revision.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use anstyle::Style;

use crate::model::statistics::Trend;
use crate::model::{CaseReport, Figures, MAIN, Metric, SinceEarlier, Verdict};
use crate::render::report::SolutionReport;
use crate::render::style::{BAD, BOLD, DIM, GOOD, PLAIN, WARNING};
use crate::render::table::{Cell, Column, Table};
use crate::render::{Report, Verbosity, text};

/// Without `-v`, a problem with more cases than this shows only `SLOWEST_CASES` of its slowest, and
/// at most `NOTABLE_CASES` of those that failed or became slower.
const FOLD_ABOVE: usize = 20;
const SLOWEST_CASES: usize = 5;
const NOTABLE_CASES: usize = 15;

/// Returns `±1.2%`, or nothing if there were too few runs.
pub(in crate::render) fn spread_text(figures: &Figures) -> String {
    match figures.spread {
        Some(spread) => format!("±{:.1}%", spread * 100.0),
        None => String::new(),
    }
}

/// Returns one of the times in `figures`, in units that suit their metric.
pub(in crate::render) fn time_text(figures: &Figures, time: Option<Duration>) -> Option<String> {
    match figures.metric {
        Metric::Calls => time.map(text::fine_time),
        Metric::Cpu | Metric::Instructions => time.map(text::time),
    }
}

/// Returns a ratio of two times, as in `1.52×`.
pub(in crate::render) fn factor_text(ratio: f64) -> String {
    format!("{}×", ratio_digits(ratio))
}

fn ratio_digits(ratio: f64) -> String {
    if ratio < 0.001 {
        format!("{ratio:.1e}")
    } else if ratio < 0.1 {
        format!("{ratio:.4}")
    } else if ratio < 100.0 {
        format!("{ratio:.2}")
    } else {
        format!("{ratio:.0}")
    }
}

/// Returns the ratio to the first solution with its interval, as in `1.52× (1.48 to 1.57)`, or
/// nothing for the first solution. A word follows unless the difference is clear.
pub(in crate::render) fn ratio_text(figures: &Figures) -> String {
    let ratio = figures.to_first_solution;
    let Some(estimate) = ratio.estimate else {
        return String::new();
    };
    let mut text = match (ratio.low, ratio.high) {
        // Counts of instructions give such a narrow interval. It says less than further digits do.
        (Some(low), Some(high)) if high - low < 0.002 && estimate >= 0.1 => {
            format!("{estimate:.3}×")
        }
        (Some(low), Some(high)) => {
            format!(
                "{} ({} to {})",
                factor_text(estimate),
                ratio_digits(low),
                ratio_digits(high)
            )
        }
        _ => return format!("{} (too few runs)", factor_text(estimate)),
    };
    if let Some(trend @ (Trend::Same | Trend::Undecided)) = ratio.trend {
        text += &format!(" {}", trend_text(trend));
    }
    text
}

/// Returns a change with its word, as in `+5.1% (+4.4 to +5.7) slower` or `new`. Returns nothing if
/// nothing was compared.
pub(in crate::render) fn change_text(since_earlier: &SinceEarlier) -> String {
    if since_earlier.identical {
        return "identical".into();
    }
    match (since_earlier.trend, change_figures(since_earlier)) {
        (Some(trend), Some(figures)) => format!("{figures} {}", trend_text(trend)),
        (Some(trend), None) => trend_text(trend).into(),
        (None, _) => String::new(),
    }
}

pub(in crate::render) fn change_cell(since_earlier: &SinceEarlier) -> Cell {
    let style = match since_earlier.trend {
        Some(Trend::Slower) => BAD,
        Some(Trend::Faster) => GOOD,
        Some(Trend::Undecided) => PLAIN,
        _ => DIM,
    };
    Cell::styled(style, change_text(since_earlier))
}

/// Returns a change as a percentage, with its interval if it has one.
fn change_figures(since_earlier: &SinceEarlier) -> Option<String> {
    let change = since_earlier.change?;
    // A large percentage of almost no time would seem to contradict the word `same`.
    if since_earlier.is_too_short_to_tell {
        let sign = if change < 0.0 { '-' } else { '+' };
        let difference = since_earlier.min?.mul_f64(change.abs());
        return Some(format!("{sign}{}", text::fine_time(difference)));
    }
    let (Some(low), Some(high)) = (since_earlier.change_low, since_earlier.change_high) else {
        return Some(format!("{:+}%", (change * 100.0).round() as i64));
    };

    // Counts of instructions give such a narrow interval. It says less than further digits do.
    if high - low < 0.002 {
        return Some(format!("{:+.2}%", change * 100.0));
    }
    let decimals = if high - low < 0.2 { 1 } else { 0 };
    let [change, low, high] =
        [change, low, high].map(|share| format!("{:+.decimals$}", share * 100.0));
    Some(format!("{change}% ({low} to {high})"))
}

pub(in crate::render) fn trend_text(trend: Trend) -> &'static str {
    match trend {
        Trend::New => "new",
        Trend::InputChanged => "input changed",
        Trend::NotBuilt => "not built",
        Trend::Failed => "failed",
        Trend::Same => "same",
        Trend::Undecided => "undecided",
        Trend::Faster => "faster",
        Trend::Unconfirmed => "unconfirmed",
        Trend::Slower => "slower",
    }
}

/// Returns the earlier cost and the present cost that a case's change is about: counts of
/// instructions, medians of paired runs, or against a baseline the fastest runs.
pub(in crate::render) fn before_and_now(figures: &Figures) -> [Option<String>; 2] {
    let earlier = &figures.since_earlier;
    if figures.metric == Metric::Instructions {
        return [earlier.instructions, figures.instructions].map(instructions_text);
    }
    let times = if earlier.change_low.is_some() {
        let whole_median = figures
            .median
            .map(|median| median + figures.parse.unwrap_or_default());
        [earlier.median, whole_median]
    } else {
        let now = earlier
            .min
            .zip(earlier.change)
            .map(|(min, change)| min.mul_f64(1.0 + change));
        [earlier.min, now]
    };
    times.map(|time| time_text(figures, time))
}

pub(in crate::render) fn instructions_text(count: Option<u64>) -> Option<String> {
    count.map(|count| text::thousands(count as usize))
}

/// The figures of one row: of one case, or of several cases together.
struct Measured {
    figures: Figures,
    peak_kib: Option<u64>,
}

impl Measured {
    fn of_case(case: &CaseReport) -> Self {
        Self {
            figures: case.figures(),
            peak_kib: case.peak_kib,
        }
    }

    fn of_solution(solution: &SolutionReport) -> Self {
        Self {
            figures: solution.total_figures(),
            peak_kib: solution.timing.and_then(|timing| timing.peak_kib),
        }
    }

    /// Adds up the cases of a solution whose indices are not in `shown_indices`.
    fn of_other_cases(solution: &SolutionReport, shown_indices: &BTreeSet<usize>) -> Self {
        let mut figures = Vec::new();
        let mut peak_kib = None;
        for (index, case) in solution.cases.iter().enumerate() {
            if !shown_indices.contains(&index) {
                figures.push(case.figures());
                peak_kib = peak_kib.max(case.peak_kib);
            }
        }
        Self {
            figures: Figures::sum(&figures),
            peak_kib,
        }
    }

    fn columns() -> Vec<Column> {
        vec![
            Column::figures("instructions"),
            Column::figures("parse"),
            Column::figures("median"),
            Column::figures("min").dispensable(),
            Column::figures("spread").dispensable(),
            Column::figures("memory").dispensable(),
            Column::figures("of limit").dispensable(),
            Column::figures("ratio"),
        ]
    }

    /// Returns the cells under [`Self::columns`].
    fn cells(&self, style: Style) -> Vec<Cell> {
        let figures = &self.figures;
        let texts = [
            instructions_text(figures.instructions).unwrap_or_default(),
            time_text(figures, figures.parse).unwrap_or_default(),
            time_text(figures, figures.median).unwrap_or("-".into()),
            time_text(figures, figures.min).unwrap_or_default(),
            spread_text(figures),
            self.peak_kib.map(text::kib_as_mib).unwrap_or_default(),
            figures
                .limit_share
                .map(text::short_percent)
                .unwrap_or_default(),
            ratio_text(figures),
        ];
        texts.map(|text| Cell::styled(style, text)).into()
    }

    fn noise_cell(&self) -> Cell {
        // The interval of a change already says what noise has done to it.
        if self.figures.noisy && self.figures.since_earlier.change_low.is_none() {
            Cell::styled(WARNING, "noisy")
        } else {
            Cell::default()
        }
    }
}

/// Returns the times of one problem for a terminal. Each case has a row for each solution.
pub(in crate::render) fn of_problem(solutions: &[SolutionReport], verbosity: Verbosity) -> Table {
    let mut columns = vec![Column::text("case"), Column::text("solution")];
    columns.extend(Measured::columns());
    columns.push(Column::figures("change"));
    columns.push(Column::text(""));
    let mut table = Table::new(columns);

    let shown_indices = shown_case_indices(solutions, verbosity);
    for &case_index in &shown_indices {
        for (solution_index, solution) in solutions.iter().enumerate() {
            let case = &solution.cases[case_index];
            let measured = Measured::of_case(case);
            let mut row = problem_row(&case.id.case, solutions, solution_index, &measured, PLAIN);
            if case.verdict != Verdict::AC {
                // The verdict takes the place of the note on noise.
                let summary = format!(" {}", text::clip(case.summary(), 60));
                row.pop();
                row.push(Cell::verdict(case.verdict).followed_by(summary));
            }
            table.add_row(row);
        }
    }

    let case_count = solutions[0].heading.cases;
    if shown_indices.len() < case_count {
        let name = format!("{} more (-v)", case_count - shown_indices.len());
        for (index, solution) in solutions.iter().enumerate() {
            let measured = Measured::of_other_cases(solution, &shown_indices);
            table.add_row(problem_row(&name, solutions, index, &measured, DIM));
        }
    }

    if case_count > 1 {
        let name = format!("all {case_count} cases");
        for (index, solution) in solutions.iter().enumerate() {
            let measured = Measured::of_solution(solution);
            table.add_row(problem_row(&name, solutions, index, &measured, BOLD));
        }
    }
    table
}

/// Returns the row of [`of_problem`] for one of a problem's solutions. The case's name stands only
/// on the row of the first solution, and a lone `main` is not named.
fn problem_row(
    case_name: &str,
    solutions: &[SolutionReport],
    solution_index: usize,
    measured: &Measured,
    style: Style,
) -> Vec<Cell> {
    let mut row = vec![Cell::default(), Cell::default()];
    if solution_index == 0 {
        row[0] = Cell::styled(style, text::escape(case_name));
    }
    let solution_name = &solutions[solution_index].heading.solution;
    if solutions.len() > 1 || solution_name != MAIN {
        row[1] = Cell::styled(style, text::escape(solution_name));
    }
    row.extend(measured.cells(style));
    row.push(change_cell(&measured.figures.since_earlier));
    row.push(measured.noise_cell());
    row
}

/// Returns the indices of the cases that get rows of their own in [`of_problem`].
fn shown_case_indices(solutions: &[SolutionReport], verbosity: Verbosity) -> BTreeSet<usize> {
    let case_count = solutions[0].cases.len();
    if verbosity.shows_every_case || case_count <= FOLD_ABOVE {
        return (0..case_count).collect();
    }

    let mut shown = BTreeSet::new();
    for index in 0..case_count {
        let is_notable = solutions.iter().any(|solution| {
            let case = &solution.cases[index];
            case.failed || case.figures().trend() >= Some(Trend::Unconfirmed)
        });
        if is_notable && shown.len() < NOTABLE_CASES {
            shown.insert(index);
        }
    }

    let mut slowest_first: Vec<usize> = (0..case_count).collect();
    slowest_first.sort_by_key(|&index| {
        let medians = solutions
            .iter()
            .map(|solution| solution.cases[index].figures().median);
        Reverse(medians.max())
    });
    shown.extend(slowest_first.into_iter().take(SLOWEST_CASES));
    shown
}

/// Returns one table of every case of these solutions, with a total for each solution.
pub(in crate::render) fn of_all_cases<'a>(
    solutions: impl IntoIterator<Item = &'a SolutionReport>,
) -> Table {
    let mut columns = vec![
        Column::text("problem"),
        Column::text("case"),
        Column::text("solution"),
    ];
    columns.extend(Measured::columns());
    columns.push(Column::figures("change"));
    columns.push(Column::label("note"));
    let mut table = Table::new(columns);

    for solution in solutions {
        for case in &solution.cases {
            let name = Cell::plain(text::escape(&case.id.case));
            let measured = Measured::of_case(case);
            let mut row = all_cases_row(solution, name, &measured);
            if case.verdict == Verdict::AC {
                row.push(measured.noise_cell());
            } else {
                row.push(Cell::verdict(case.verdict));
            }
            table.add_row(row);
        }
        if solution.cases.len() > 1 {
            let name = Cell::styled(BOLD, format!("all {} cases", solution.cases.len()));
            let measured = Measured::of_solution(solution);
            let mut row = all_cases_row(solution, name, &measured);
            row.push(measured.noise_cell());
            table.add_row(row);
        }
    }
    table
}

/// Returns a row of [`of_all_cases`], but for the note at its end.
fn all_cases_row(solution: &SolutionReport, case_name: Cell, measured: &Measured) -> Vec<Cell> {
    let mut row = vec![
        Cell::plain(text::escape(&solution.heading.problem)),
        case_name,
        Cell::plain(text::escape(&solution.heading.solution)),
    ];
    row.extend(measured.cells(PLAIN));
    row.push(change_cell(&measured.figures.since_earlier));
    row
}

/// Returns the cases that have become slower, and then those that have become faster. Within each
/// trend, the largest change comes first.
pub(in crate::render) fn changed_cases(report: &Report) -> Vec<&CaseReport> {
    let mut cases: Vec<&CaseReport> = report.cases().collect();
    cases.retain(|case| {
        matches!(
            case.figures().trend(),
            Some(Trend::Slower | Trend::Unconfirmed | Trend::Faster)
        )
    });
    cases.sort_by_key(|case| {
        let figures = case.figures();
        let change_in_millionths = (figures.since_earlier.change.unwrap_or(0.0).abs() * 1e6) as u64;
        Reverse((figures.trend(), change_in_millionths))
    });
    cases
}

/// Returns the time of each of these cases before and now.
pub(in crate::render) fn changes(cases: &[&CaseReport]) -> Table {
    let mut table = Table::new(vec![
        Column::label(""),
        Column::text("case"),
        Column::figures("before"),
        Column::figures("now"),
        Column::figures("change"),
    ]);
    for case in cases {
        let figures = case.figures();
        let is_faster = figures.trend() == Some(Trend::Faster);
        let style = if is_faster { GOOD } else { BAD };
        let [before, now] = before_and_now(&figures);
        table.add_row(vec![
            Cell::styled(style, figures.trend().map_or("", trend_text)),
            Cell::plain(text::case_name(&case.id)),
            Cell::optional(before),
            Cell::optional(now),
            Cell::optional(change_figures(&figures.since_earlier)),
        ]);
    }
    table
}
