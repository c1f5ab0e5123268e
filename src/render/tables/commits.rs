//! The table of `bench --against A..B`: what each commit has done to each solution.

use std::collections::HashMap;

use super::timings;
use crate::render::table::{Cell, Column, Table};
use crate::render::text;
use crate::workflows::bench::CommitChange;

const MAX_SUBJECT_CHARS: usize = 40;

/// Returns a row for each change, with the oldest commit first.
pub(in crate::render) fn table(changes: &[CommitChange]) -> Table {
    let mut table = Table::new(vec![
        Column::label("commit"),
        Column::text("subject").dispensable(),
        Column::text("problem"),
        Column::figures("change"),
        Column::figures("so far").dispensable(),
        Column::text("note"),
    ]);
    // For each solution, this is its time after the latest row, as a multiple of its first time.
    let mut factors: HashMap<(&str, &str), f64> = HashMap::new();
    for change in changes {
        let mut factor_cell = Cell::default();
        if let Some(fraction) = change.since_parent.change {
            let factor = factors
                .entry((&change.problem, &change.solution))
                .or_insert(1.0);
            *factor *= 1.0 + fraction;
            factor_cell = Cell::plain(timings::factor_text(*factor));
        }
        table.add_row(vec![
            Cell::plain(change.commit.short()),
            Cell::plain(text::escape_and_clip(&change.subject, MAX_SUBJECT_CHARS)),
            Cell::plain(text::escape(&change.problem) + &text::solution_suffix(&change.solution)),
            timings::change_cell(&change.since_parent),
            factor_cell,
            Cell::optional(change.message.as_ref().map(text::escape)),
        ]);
    }
    table
}
