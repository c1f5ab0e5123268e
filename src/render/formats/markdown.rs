//! `--format markdown`: tables for a README, a pull request or the summary of a CI job.

use super::{Format, ReportKind, Sink, Verbosity};
use crate::render::console::Console;
use crate::render::markdown::{escape, layout, main_table};
use crate::render::report::{Details, SolutionReport};
use crate::render::table::Table;
use crate::render::tables::{commits, scored_cases, scores_against, side_by_side, timings};
use crate::render::{Report, origin, text};

inventory::submit! {
    Format::with_sink("markdown", open).for_kinds(&[ReportKind::Run, ReportKind::Bench])
}

/// If more solutions than this differ from a revision, a brief report lists only those that fail.
const MAX_LISTED_SOLUTIONS: usize = 12;

struct Markdown;

fn open(_kind: ReportKind) -> Box<dyn Sink> {
    Box::new(Markdown)
}

impl Sink for Markdown {
    fn report(&mut self, report: &Report, verbosity: Verbosity, console: &mut Console) {
        let tables = match report.details {
            Details::Bench(_) => bench_tables(report, verbosity),
            // Only `run`, `merge` and `bench` offer this format.
            _ => run_tables(report, verbosity),
        };
        let document = format!("{tables}{}: {}.\n", report.conclusion(), report.counts());
        console.print_bytes(document.as_bytes());
    }
}

/// Returns the table of problems. An optimisation problem also has its solutions side by side, and
/// the scores of its cases unless the report is brief.
fn run_tables(report: &Report, verbosity: Verbosity) -> String {
    let mut tables = layout(&main_table(report)) + "\n";
    for solutions in report.solutions_by_question() {
        if let Some(table) = side_by_side::table(solutions) {
            let first = &solutions[0].heading;
            let problem = text::escape(&first.problem);
            let caption = escape(&format!("{problem}: {}", side_by_side::legend(first)));
            tables += &format!("{caption}\n\n{}\n", layout(&table));
        }
        for solution in solutions {
            if !verbosity.is_brief
                && let Some(table) = scored_cases::table(solution, verbosity)
            {
                let caption = format!("{}: {}", solution.name(), scored_cases::LEGEND);
                tables += &format!("{}\n\n{}\n", escape(&caption), layout(&table));
            }
        }
    }
    if let Some(scores) = &report.scores_against {
        let caption = escape(&scores_against::caption(scores));
        tables += &format!("{caption}\n\n{}\n", layout(&scores_against::table(scores)));
    }
    tables
}

fn bench_tables(report: &Report, verbosity: Verbosity) -> String {
    let mut text = String::new();
    let tables = match origin::comparison_with_revision(report) {
        Some(caption) => {
            text += &format!("{}\n\n", escape(&caption));
            tables_against_revision(report, verbosity)
        }
        None => tables_of_times(report, verbosity),
    };
    for table in &tables {
        if !table.rows.is_empty() {
            text += &layout(table);
            text += "\n";
        }
    }
    text
}

/// Returns the growth of each solution, or the table of problems unless it would have one time.
/// Then come the cases unless the report is brief, and the cases that differ from a baseline.
fn tables_of_times(report: &Report, verbosity: Verbosity) -> Vec<Table> {
    let mut tables = Vec::new();
    if report.solutions_by_question().count() != 1 {
        tables.push(main_table(report));
    }
    if !verbosity.is_brief {
        tables.push(timings::of_all_cases(&report.solutions));
    }
    if report.has_several_problems() {
        tables.push(timings::changes(&timings::changed_cases(report)));
    }
    tables
}

/// Returns the commits of a range, or the cases that are slower or faster. Then come the cases of
/// the programs that are not identical in the revision.
fn tables_against_revision(report: &Report, verbosity: Verbosity) -> Vec<Table> {
    let summary = match report.commits() {
        Some(changes) => commits::table(changes),
        None => timings::changes(&timings::changed_cases(report)),
    };
    let mut listed: Vec<&SolutionReport> = report.solutions.iter().collect();
    listed.retain(|solution| !solution.total_figures().since_earlier.identical);
    if verbosity.is_brief && listed.len() > MAX_LISTED_SOLUTIONS {
        listed.retain(|solution| solution.has_failure());
    }
    vec![summary, timings::of_all_cases(listed)]
}
