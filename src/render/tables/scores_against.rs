//! The table of `run --against`: the wins and losses of each solution against its earlier version.

use crate::render::style::{BAD, DIM, GOOD, PLAIN};
use crate::render::table::{Cell, Column, Table};
use crate::render::text;
use crate::workflows::run_against::{ScoreTrend, ScoresAgainst, ScoresOfSolution};

/// With fewer wins and losses than this, even a solution that always wins could owe that to chance.
const MIN_DECIDED_CASES: usize = 6;

/// Returns the line above [`table`].
pub(in crate::render) fn caption(scores: &ScoresAgainst) -> String {
    let revision = text::escape(&scores.revision);
    let identical_count = scores
        .solutions
        .iter()
        .filter(|row| row.trend == ScoreTrend::Identical)
        .count();
    let mut caption = format!("Scores against {revision} ({})", scores.commit.short());
    if identical_count > 0 {
        caption += &format!(
            "; identical, and not compared: {}",
            text::count(identical_count, "program")
        );
    }
    caption
}

/// Returns a row for each solution that is not identical in the revision.
pub(in crate::render) fn table(scores: &ScoresAgainst) -> Table {
    let mut table = Table::new(vec![
        Column::text("problem"),
        Column::figures("wins"),
        Column::figures("losses"),
        Column::figures("ties"),
        Column::figures("mean gain"),
        Column::text("conclusion"),
    ]);
    for solution in &scores.solutions {
        if solution.trend == ScoreTrend::Identical {
            continue;
        }
        let comparison = &solution.comparison;
        let mut row = vec![Cell::plain(
            text::escape(&solution.problem) + &text::solution_suffix(&solution.solution),
        )];
        if let Some(gain) = comparison.mean_gain {
            for count in [comparison.wins, comparison.losses, comparison.ties] {
                row.push(Cell::plain(count.to_string()));
            }
            row.push(Cell::plain(format!("{:+.2}%", gain * 100.0)));
        }
        row.resize(table.columns.len() - 1, Cell::default());
        row.push(conclusion_cell(solution));
        table.add_row(row);
    }
    table
}

fn conclusion_cell(solution: &ScoresOfSolution) -> Cell {
    let comparison = &solution.comparison;
    let p_value = match comparison.p_value {
        Some(p_value) if p_value < 0.001 => "p < 0.001".to_owned(),
        Some(p_value) => format!("p = {p_value:.3}"),
        None => String::new(),
    };
    match solution.trend {
        ScoreTrend::Better => Cell::styled(GOOD, format!("better; more than chance ({p_value})")),
        ScoreTrend::Worse => Cell::styled(BAD, format!("worse; more than chance ({p_value})")),
        ScoreTrend::Same | ScoreTrend::Identical => Cell::styled(DIM, "the same scores"),
        ScoreTrend::Undecided if comparison.p_value.is_none() => {
            Cell::styled(PLAIN, "undecided: no case has a score")
        }
        ScoreTrend::Undecided if comparison.wins + comparison.losses < MIN_DECIDED_CASES => {
            Cell::styled(PLAIN, "undecided: too few cases differ to rule out chance")
        }
        ScoreTrend::Undecided => {
            Cell::styled(PLAIN, format!("undecided: it may be chance ({p_value})"))
        }
        ScoreTrend::New => Cell::styled(DIM, "new"),
        ScoreTrend::NotBuilt => Cell::styled(DIM, "the revision does not build"),
    }
}
