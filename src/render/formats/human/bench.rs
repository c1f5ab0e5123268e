//! The report of `bench` on a terminal.

use super::{problem_caption, solution_caption, table_of_problems};
use crate::model::Metric;
use crate::model::statistics::Trend;
use crate::render::report::{Details, GrowthReport, SolutionReport};
use crate::render::style::{BAD, DIM, GOOD, WARNING, paint};
use crate::render::table::{Cell, Column, Table};
use crate::render::tables::overview::CLOSE_TO_LIMIT;
use crate::render::tables::{calls, commits, timings};
use crate::render::{Report, Verbosity, failures, text};

/// Without `-v`, at most this many of the cases that have become faster are listed.
const MAX_FASTER_CASES: usize = 15;

/// Without `-v`, only this many of the largest sizes of `--growth` have a row.
const MAX_GROWTH_SIZES: usize = 8;

/// Returns the times of each problem, the failures with their explanations, the growth of each
/// solution, the table of problems, and the cases that have changed since the baseline.
pub(super) fn text(report: &Report, verbosity: Verbosity) -> String {
    let mut text = String::new();
    for solutions in report.solutions_by_question() {
        let has_failure = solutions.iter().any(|solution| solution.has_failure());
        let is_identical = solutions
            .iter()
            .all(|solution| solution.total_figures().since_earlier.identical);
        // Among many problems, those that differ from the revision are the ones to show.
        let is_compared = solutions
            .iter()
            .any(|solution| solution.total_figures().since_earlier.change_low.is_some());
        if is_identical {
            if !verbosity.is_brief {
                text += &problem_caption(&solutions[0].heading);
                text += &format!(
                    "  {}\n\n",
                    paint(
                        DIM,
                        "identical to the revision's program, so it is not timed"
                    )
                );
            }
        } else if has_failure || is_compared || !verbosity.is_brief {
            text += &problem_caption(&solutions[0].heading);
            text += &timings::of_problem(solutions, verbosity).for_terminal();
            if solutions.iter().any(compares_with_parsing) {
                text += &format!(
                    "  {}\n",
                    paint(
                        DIM,
                        "a ratio or a change is of `parse` and `median` together"
                    )
                );
            }
            text += "\n";
        }
    }
    for solution in &report.solutions {
        text += &failures::of_solution(solution, verbosity);
    }
    for growth in report.growth() {
        text += &growth_text(growth, verbosity);
    }
    if let Some(changes) = report.commits()
        && !changes.is_empty()
    {
        text += &commits::table(changes).for_terminal();
        text += "\n";
    }
    if let Details::Bench(details) = &report.details
        && details.against.is_none()
    {
        if details.metric != Metric::Cpu && report.has_several_problems() {
            text += &calls::table(report).for_terminal();
            text += "\n";
        } else {
            text += &table_of_problems(report, verbosity);
        }
    }
    if report.has_several_problems() {
        text += &changes_text(report, verbosity);
    }
    text
}

/// Returns whether a solution has a ratio or a change that includes the time of its parsing.
fn compares_with_parsing(solution: &SolutionReport) -> bool {
    let figures = solution.total_figures();
    let is_compared =
        figures.to_first_solution.estimate.is_some() || figures.since_earlier.change.is_some();
    is_compared && figures.parse.is_some()
}

/// Returns the table of the cases that have become slower or faster, or an empty string if there
/// are none.
fn changes_text(report: &Report, verbosity: Verbosity) -> String {
    let mut cases = timings::changed_cases(report);
    if cases.is_empty() {
        return String::new();
    }
    // The faster cases come last, so those that are left out are at the end.
    let mut left_out = 0;
    if !verbosity.shows_every_case {
        left_out = report
            .count_with_trend(Trend::Faster)
            .saturating_sub(MAX_FASTER_CASES);
        cases.truncate(cases.len() - left_out);
    }

    let mut text = timings::changes(&cases).for_terminal();
    if left_out > 0 {
        let line = format!("{left_out} more are faster; `-v` shows them");
        text += &format!("  {}\n", paint(DIM, line));
    }
    text + "\n"
}

/// Returns the table of the sizes that were measured for one solution, and what they show.
fn growth_text(report: &GrowthReport, verbosity: Verbosity) -> String {
    let mut points = &report.growth.points[..];
    if !verbosity.shows_every_case && points.len() > MAX_GROWTH_SIZES {
        // The sizes that were counted may lie below the largest ones, and are shown too.
        let first_counted = (1..points.len()).find(|&index| points[index].instructions.is_some());
        let first_of_largest = points.len() - MAX_GROWTH_SIZES;
        points = &points[first_of_largest.min(first_counted.unwrap_or(usize::MAX))..];
    }
    let mut table = Table::new(vec![
        Column::figures("size"),
        Column::figures("input"),
        Column::figures("instructions"),
        Column::figures("time"),
        Column::figures("memory"),
    ]);
    for point in points {
        table.add_row(vec![
            Cell::plain(text::thousands(point.size)),
            Cell::plain(text::size(point.input_bytes)),
            Cell::optional(timings::instructions_text(point.instructions)),
            Cell::plain(text::time(point.cpu)),
            Cell::optional(point.peak.map(|bytes| text::kib_as_mib(bytes / 1024))),
        ]);
    }

    let mut text = solution_caption(&report.growth.heading);
    if !points.is_empty() {
        text += &table.for_terminal();
    }
    // The first sentence is about time, and has the colour of its prediction.
    let mut style = match report.share_of_time_limit() {
        Some(share) if share >= 1.0 => BAD,
        Some(share) if share < CLOSE_TO_LIMIT => GOOD,
        // The time is close to the limit, or there is no prediction.
        _ => WARNING,
    };
    for line in report.message.lines() {
        text += &format!("  {}\n", paint(style, line));
        style = DIM;
    }
    text + "\n"
}
