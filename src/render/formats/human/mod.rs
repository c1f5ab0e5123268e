//! `--format human`: tables and explanations for a terminal. This is the default format.

mod bench;
mod case_table;
mod history;
mod list;
mod verify;

use self::case_table::CaseTable;
use super::{Format, ReportKind, Sink, Verbosity};
use crate::model::{CaseReport, Event, Heading};
use crate::render::console::Console;
use crate::render::report::{Conclusion, Details};
use crate::render::style::{BAD, BOLD, DIM, GOOD, WARNING, paint};
use crate::render::tables::overview::{self, Standing};
use crate::render::tables::{scores_against, side_by_side};
use crate::render::{Report, failures, text};

inventory::submit! {
    Format::with_sink("human", open).for_kinds(&[
        ReportKind::Run,
        ReportKind::Bench,
        ReportKind::Verify,
        ReportKind::Stress,
        ReportKind::List,
        ReportKind::History,
        ReportKind::EventsOnly,
    ])
}

/// Without `-v`, the table of problems has this many rows beside those with failures.
const OVERVIEW_ROWS: usize = 25;

struct Terminal {
    /// Only `run` shows each case as soon as it is judged.
    shows_cases_at_once: bool,
    /// The table of the solution whose cases are coming in.
    case_table: Option<CaseTable>,
    /// In a brief report, the text of that table is held back here until one of its cases fails.
    held_back: Option<String>,
}

fn open(kind: ReportKind) -> Box<dyn Sink> {
    Box::new(Terminal {
        shows_cases_at_once: kind == ReportKind::Run,
        case_table: None,
        held_back: None,
    })
}

impl Sink for Terminal {
    fn event(&mut self, event: &Event<'_>, verbosity: Verbosity, console: &mut Console) {
        match *event {
            Event::ProblemStarted {
                heading,
                case_names,
            } if self.shows_cases_at_once => {
                self.case_table = Some(CaseTable::new(heading, case_names, verbosity));
                let caption = solution_caption(heading);
                if verbosity.is_brief {
                    self.held_back = Some(caption);
                } else {
                    console.print(&caption);
                }
            }
            Event::ProblemFinished { heading, .. } => {
                let is_shown = self.held_back.take().is_none();
                if let Some(table) = self.case_table.take()
                    && is_shown
                {
                    console.print(&table.totals(heading));
                }
            }
            _ => {}
        }
    }

    fn case(&mut self, case: &CaseReport, console: &mut Console) {
        let Some(table) = &mut self.case_table else {
            return;
        };
        let rows = table.add(case);
        match &mut self.held_back {
            Some(held_back) if !case.failed => *held_back += &rows,
            _ => {
                // Either no rows are held back, or this failure releases those that are.
                let earlier_rows = self.held_back.take().unwrap_or_default();
                console.print(&(earlier_rows + &rows));
            }
        }
    }

    fn report(&mut self, report: &Report, verbosity: Verbosity, console: &mut Console) {
        let text = match &report.details {
            Details::Run => end_of_run(report, verbosity),
            Details::Bench(_) => bench::text(report, verbosity),
            Details::Verify(audits) => verify::text(report, audits, verbosity),
            Details::List(problems) => list::text(problems, verbosity),
            Details::History(runs) => history::text(runs),
            // `stress` has already printed how it ended, as it does in every format.
            Details::Stress(_) => String::new(),
        };
        console.print(&text);
    }

    fn last_line(&mut self, report: &Report, console: &mut Console) {
        if matches!(
            report.details,
            Details::List(_) | Details::History(_) | Details::Stress(_)
        ) {
            return;
        }
        let conclusion = report.conclusion();
        let style = match conclusion {
            Conclusion::Passed | Conclusion::Verified => GOOD,
            Conclusion::Failed => BAD,
            Conclusion::Finished | Conclusion::Interrupted => WARNING,
        };
        let word = paint(style, conclusion);
        console.print(&format!("{word}: {}\n", report.counts()));
    }
}

/// Returns what follows the tables of a run: the failures, the solutions of each optimisation
/// problem side by side, and the table of problems.
fn end_of_run(report: &Report, verbosity: Verbosity) -> String {
    let mut text = String::new();
    for solution in &report.solutions {
        text += &failures::of_solution(solution, verbosity);
    }
    for solutions in report.solutions_by_question() {
        if let Some(table) = side_by_side::table(solutions) {
            let first = &solutions[0].heading;
            let problem = paint(BOLD, text::escape(&first.problem));
            let legend = paint(DIM, side_by_side::legend(first));
            text += &format!("{problem}  {legend}\n{}\n", table.for_terminal());
        }
    }
    text += &table_of_problems(report, verbosity);
    if let Some(scores) = &report.scores_against {
        text += &format!("{}\n", paint(BOLD, scores_against::caption(scores)));
        let table = scores_against::table(scores);
        if !table.rows.is_empty() {
            text += &table.for_terminal();
        }
        text += "\n";
    }
    text
}

/// Returns the table of problems, or an empty string for a report on one problem. Without `-v`, the
/// quickest of the problems that pass are only counted.
fn table_of_problems(report: &Report, verbosity: Verbosity) -> String {
    if !report.has_several_problems() {
        return String::new();
    }
    let mut standings = Standing::all_by_urgency(report);
    let failure_count = standings.iter().filter(|row| row.has_failure).count();
    let mut left_out = Vec::new();
    if !verbosity.shows_every_case && standings.len() > failure_count + OVERVIEW_ROWS {
        left_out = standings.split_off(failure_count + OVERVIEW_ROWS);
    }

    let mut text = overview::table(&standings).for_terminal();
    if !left_out.is_empty() {
        let mut line = format!("{} more", left_out.len());
        if let Some(longest) = left_out.iter().filter_map(|row| row.total_time).max() {
            line += &format!(", none over {} in total", text::time(longest));
        }
        line += "; `-v` shows them";
        text += &format!("  {}\n", paint(DIM, line));
    }
    text + "\n"
}

/// Returns the line above a table about all the solutions of a problem: its id, its part and its
/// title.
fn problem_caption(heading: &Heading) -> String {
    let part = heading.part.as_deref().map(text::solution_suffix);
    caption(heading, &part.unwrap_or_default())
}

/// Returns the line above a table about one solution. It names the solution unless that is `main`.
fn solution_caption(heading: &Heading) -> String {
    caption(heading, &text::solution_suffix(&heading.solution))
}

fn caption(heading: &Heading, after_id: &str) -> String {
    let mut line = paint(BOLD, text::escape(&heading.problem)) + after_id;
    if let Some(title) = &heading.title {
        line += &format!("  {}", paint(DIM, text::escape_and_clip(title, 100)));
    }
    line + "\n"
}
