//! `--format markdown`: tables for a README, a pull request or the summary of a CI job.

use super::{Format, ReportKind, Sink, Verbosity};
use crate::render::console::Console;
use crate::render::markdown::{escape, layout, main_table};
use crate::render::report::Details;
use crate::render::tables::{scored_cases, side_by_side, timings};
use crate::render::{Report, text};

inventory::submit! {
    Format::with_sink("markdown", open).for_kinds(&[ReportKind::Run, ReportKind::Bench])
}

struct Markdown;

fn open(_kind: ReportKind) -> Box<dyn Sink> {
    Box::new(Markdown)
}

impl Sink for Markdown {
    fn report(&mut self, report: &Report, verbosity: Verbosity, console: &mut Console) {
        let tables = match report.details {
            Details::Bench(_) => bench_tables(report, verbosity),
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
    tables
}

/// Returns the growth of each solution, or the table of problems unless it would have one time.
/// Then come the cases unless the report is brief, and the cases that have changed.
fn bench_tables(report: &Report, verbosity: Verbosity) -> String {
    let mut tables = Vec::new();
    if report.solutions_by_question().count() != 1 {
        tables.push(main_table(report));
    }
    if !verbosity.is_brief {
        tables.push(timings::of_all_cases(report));
    }
    if report.has_several_problems() {
        tables.push(timings::changes(&timings::changed_cases(report)));
    }

    let mut text = String::new();
    for table in &tables {
        if !table.rows.is_empty() {
            text += &layout(table);
            text += "\n";
        }
    }
    text
}
