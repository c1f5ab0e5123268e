//! The tables of `bench`: the times of the cases, and the cases that changed since a baseline.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anstyle::Style;

use crate::model::statistics::Trend;
use crate::model::{CaseReport, Figures, MAIN, Verdict};
use crate::render::report::{Details, SolutionReport};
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

/// Returns the ratio to the first solution, as in `1.52×`, or nothing for the first solution.
pub(in crate::render) fn ratio_text(figures: &Figures) -> String {
    match figures.ratio {
        Some(ratio) if ratio < 0.1 => format!("{ratio:.4}×"),
        Some(ratio) if ratio < 100.0 => format!("{ratio:.2}×"),
        Some(ratio) => format!("{ratio:.0}×"),
        None => String::new(),
    }
}

/// Returns the change since the baseline, as in `+98% slower` or `new`, or nothing without one.
pub(in crate::render) fn change_text(figures: &Figures) -> String {
    match (figures.trend, change_in_percent(figures)) {
        (Some(trend), Some(percent)) => format!("{percent} {}", trend_text(trend)),
        (Some(trend), None) => trend_text(trend).into(),
        (None, _) => String::new(),
    }
}

fn change_in_percent(figures: &Figures) -> Option<String> {
    let percent = (figures.change? * 100.0).round() as i64;
    Some(format!("{percent:+}%"))
}

pub(in crate::render) fn trend_text(trend: Trend) -> &'static str {
    match trend {
        Trend::New => "new",
        Trend::InputChanged => "input changed",
        Trend::Same => "same",
        Trend::Faster => "faster",
        Trend::Unconfirmed => "unconfirmed",
        Trend::Slower => "slower",
    }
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
        ["median", "min", "spread", "memory", "of limit", "ratio"]
            .map(Column::figures)
            .into()
    }

    /// Returns the cells under [`Self::columns`].
    fn cells(&self, style: Style) -> Vec<Cell> {
        let figures = &self.figures;
        let texts = [
            figures.median.map_or("-".into(), text::time),
            figures.min.map(text::time).unwrap_or_default(),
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

    fn baseline_cell(&self) -> Cell {
        let style = match self.figures.trend {
            Some(Trend::Slower) => BAD,
            Some(Trend::Faster) => GOOD,
            _ => DIM,
        };
        Cell::styled(style, change_text(&self.figures))
    }

    fn noise_cell(&self) -> Cell {
        if self.figures.noisy {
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
    columns.push(Column::figures("baseline"));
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
        let first = Measured::of_other_cases(&solutions[0], &shown_indices);
        for (index, solution) in solutions.iter().enumerate() {
            let mut measured = Measured::of_other_cases(solution, &shown_indices);
            if index > 0 {
                measured.figures.compare_with_first_solution(&first.figures);
            }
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
    row.push(measured.baseline_cell());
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
            case.failed || case.figures().trend >= Some(Trend::Unconfirmed)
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

/// Returns one table of every case of every problem, with a total for each solution.
pub(in crate::render) fn of_all_cases(report: &Report) -> Table {
    let has_baseline =
        matches!(&report.details, Details::Bench(details) if details.baseline.is_some());
    let mut columns = vec![
        Column::text("problem"),
        Column::text("case"),
        Column::text("solution"),
    ];
    columns.extend(Measured::columns());
    if has_baseline {
        columns.push(Column::figures("baseline"));
    }
    columns.push(Column::label("note"));
    let mut table = Table::new(columns).with_every_column();

    for solution in &report.solutions {
        for case in &solution.cases {
            let name = Cell::plain(text::escape(&case.id.case));
            let measured = Measured::of_case(case);
            let mut row = all_cases_row(solution, name, &measured, has_baseline);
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
            let mut row = all_cases_row(solution, name, &measured, has_baseline);
            row.push(measured.noise_cell());
            table.add_row(row);
        }
    }
    table
}

/// Returns a row of [`of_all_cases`], but for the note at its end.
fn all_cases_row(
    solution: &SolutionReport,
    case_name: Cell,
    measured: &Measured,
    has_baseline: bool,
) -> Vec<Cell> {
    let mut row = vec![
        Cell::plain(text::escape(&solution.heading.problem)),
        case_name,
        Cell::plain(text::escape(&solution.heading.solution)),
    ];
    row.extend(measured.cells(PLAIN));
    if has_baseline {
        row.push(measured.baseline_cell());
    }
    row
}

/// Returns the cases that have become slower, and then those that have become faster. Within each
/// trend, the largest change comes first.
pub(in crate::render) fn changed_cases(report: &Report) -> Vec<&CaseReport> {
    let mut cases: Vec<&CaseReport> = report.cases().collect();
    cases.retain(|case| {
        matches!(
            case.figures().trend,
            Some(Trend::Slower | Trend::Unconfirmed | Trend::Faster)
        )
    });
    cases.sort_by_key(|case| {
        let figures = case.figures();
        let change_in_millionths = (figures.change.unwrap_or(0.0).abs() * 1e6) as u64;
        Reverse((figures.trend, change_in_millionths))
    });
    cases
}

/// Returns the time of each of these cases in the baseline and now.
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
        let is_faster = figures.trend == Some(Trend::Faster);
        let style = if is_faster { GOOD } else { BAD };
        table.add_row(vec![
            Cell::styled(style, figures.trend.map_or("", trend_text)),
            Cell::plain(text::case_name(&case.id)),
            Cell::optional(figures.baseline_median.map(text::time)),
            Cell::optional(figures.median.map(text::time)),
            Cell::optional(change_in_percent(&figures)),
        ]);
    }
    table
}
