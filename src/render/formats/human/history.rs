//! The report of `history` on a terminal.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::model::PastRun;
use crate::render::style::{BAD, DIM, GOOD, WARNING, paint};
use crate::render::table::{Cell, Column, Table};
use crate::render::{scores, shell_quote, text};
use crate::support::Digest;
use crate::support::git::CommitId;

/// Returns a table with a row for each entry, and the notes that it needs.
pub(super) fn text(runs: &[PastRun]) -> String {
    if runs.is_empty() {
        return "No run is remembered. Each `casebook run` adds one.\n".into();
    }
    let case_sets = different_case_sets(runs);
    let mut text = table(runs, &case_sets).for_terminal();

    let mut notes = Vec::new();
    if runs.iter().any(|run| run.mean_relative.is_some()) {
        notes.push("Every run is held against today's best scores.");
    }
    if case_sets.len() > 1 {
        notes.push("These runs judged different cases. Compare only runs with the same case set.");
    }
    for note in notes {
        text += &format!("{}\n", paint(DIM, note));
    }
    text
}

/// Returns each set of cases once, in the order in which the runs first have it.
fn different_case_sets(runs: &[PastRun]) -> Vec<Digest> {
    let mut case_sets = Vec::new();
    for case_set in runs.iter().filter_map(|run| run.case_set) {
        if !case_sets.contains(&case_set) {
            case_sets.push(case_set);
        }
    }
    case_sets
}

fn table(runs: &[PastRun], case_sets: &[Digest]) -> Table {
    let mut table = Table::new(vec![
        Column::label("time"),
        Column::label("commit"),
        Column::text("problem"),
        Column::label("case set"),
        Column::figures("passed"),
        Column::figures("reused").dispensable(),
        Column::figures("total").dispensable(),
        Column::figures("score"),
        Column::figures("of the best"),
        Column::text("flags"),
    ]);
    let time_zone = TimeZone::system();
    for run in runs {
        table.add_row(vec![
            Cell::optional(local_time(run, &time_zone)),
            Cell::optional(run.commit.as_ref().map(CommitId::short)),
            Cell::plain(subject(run)),
            Cell::optional(case_set_label(run, case_sets)),
            passed_cell(run),
            Cell::count_unless_zero(run.counts.cached),
            Cell::optional(run.cpu.map(text::time)),
            Cell::optional(score(run)),
            Cell::optional(run.mean_relative.map(scores::percent)),
            Cell::plain(flags(run)),
        ]);
    }
    table
}

fn local_time(run: &PastRun, time_zone: &TimeZone) -> Option<String> {
    let time = time_zone.to_datetime(Timestamp::try_from(run.time).ok()?);
    Some(time.strftime("%Y-%m-%d %H:%M:%S").to_string())
}

/// Returns the problem's id or the number of problems, and the solution unless that is `main`.
fn subject(run: &PastRun) -> String {
    let problems = match run.problems.as_slice() {
        [id] => text::escape(id),
        ids => text::count(ids.len(), "problem"),
    };
    problems + &text::solution_suffix(&run.solution)
}

/// Returns a label such as `#2`, or `None` if all the runs judged the same cases.
fn case_set_label(run: &PastRun, case_sets: &[Digest]) -> Option<String> {
    if case_sets.len() < 2 {
        return None;
    }
    let case_set = run.case_set?;
    let index = case_sets.iter().position(|&other| other == case_set)?;
    Some(format!("#{}", index + 1))
}

fn passed_cell(run: &PastRun) -> Cell {
    let counts = run.counts;
    let style = if counts.failed > 0 {
        BAD
    } else if counts.passed == counts.cases {
        GOOD
    } else {
        WARNING
    };
    Cell::styled(style, format!("{}/{}", counts.passed, counts.cases))
}

fn score(run: &PastRun) -> Option<String> {
    let score = run.score?;
    Some(match run.max_score {
        Some(max_score) => scores::fraction(score, max_score),
        None => scores::number(score),
    })
}

/// Returns the flags of a run as the user could type them again.
fn flags(run: &PastRun) -> String {
    let mut words = Vec::new();
    for (name, value) in &run.env {
        words.push("--env".to_owned());
        words.push(shell_quote(&format!("{name}={value}")));
    }
    words.extend(run.flags.iter().map(|flag| shell_quote(flag)));
    text::escape(words.join(" "))
}
