//! Points and scores in words, and solutions of an optimisation problem side by side.

use super::record::Record;
use super::style::{self, BOLD, paint};
use super::{markdown, text};
use crate::model::{GroupTree, Heading, Mark, Objective};

/// A sum of decimal fractions errs in its last digits.
pub(super) fn number(score: f64) -> String {
    let rounded = if score.abs() < 1e9 {
        (score * 1e6).round() / 1e6
    } else {
        score
    };
    (rounded + 0.0).to_string()
}

/// `30/100`.
pub(super) fn fraction((earned, offered): (f64, f64)) -> String {
    format!("{}/{}", number(earned), number(offered))
}

/// A share or a relative score. Only one that is just that is shown as 0% or 100%.
pub(super) fn percent(share: f64) -> String {
    let mut each = [2, 4, 8]
        .map(|digits| format!("{:.digits$}", 100.0 * share))
        .into_iter();
    let is_honest =
        |shown: &String| !matches!(shown.parse(), Ok(0.0 | 100.0)) || matches!(share, 0.0 | 1.0);
    let shown = each
        .find(is_honest)
        .unwrap_or_else(|| (100.0 * share).to_string());
    format!(
        "{}%",
        if shown.contains('.') {
            shown.trim_end_matches('0').trim_end_matches('.')
        } else {
            &shown
        }
    )
}

/// `2 of 3 passed, 30/100 points`, and why a group has fewer than its own cases would earn.
pub(super) fn of_group(tree: &GroupTree) -> String {
    let rest = match (tree.points, &tree.lacks) {
        (Some(points), _) if tree.is_cut_off => {
            format!(", {} points, as an earlier group failed", fraction(points))
        }
        (Some(points), Some(name)) => {
            format!(
                ", {} points, as it requires {}",
                fraction(points),
                text::escape(name)
            )
        }
        (Some(points), None) if tree.has_own_failure => {
            format!(
                ", {} points, as a case outside its inner groups failed",
                fraction(points)
            )
        }
        (Some(points), None) => format!(", {} points", fraction(points)),
        (None, _) if tree.members.len() < tree.group.cases => ", the rest not selected".into(),
        (None, _) => String::new(),
    };
    format!("{} of {} passed{rest}", tree.passed, tree.group.cases)
}

/// `30/100` or a raw total, for a cell.
pub(super) fn total(heading: &Heading) -> Option<String> {
    heading.score.map(|score| {
        heading
            .max_score
            .map_or_else(|| number(score), |max| fraction((score, max)))
    })
}

/// The same, for a column that has points too.
pub(super) fn points_or_total(heading: &Heading) -> Option<String> {
    let label = if heading.max_score.is_some() {
        ""
    } else {
        "score "
    };
    total(heading).map(|total| format!("{label}{total}"))
}

/// What follows `3 of 4 passed`.
pub(super) fn of_solution(heading: &Heading) -> String {
    let total = total(heading).map(|total| match heading.max_score {
        Some(_) => format!(", {total} points"),
        None => format!(", total score {total}"),
    });
    let mean = heading
        .mean_relative
        .map(|mean| format!(", {} of the best on average", percent(mean)));
    total.into_iter().chain(mean).collect()
}

/// A raw score, and how it stands against the best before this run.
pub(super) fn of_case(record: &Record, objective: Option<Objective>) -> Option<String> {
    let score = record.raw_score()?;
    let against = match (objective, record.best) {
        (None, _) => String::new(),
        (_, None) => ", the first".into(),
        (Some(objective), Some(best)) => {
            let share = objective
                .relative(score, best)
                .map_or("against".into(), |it| percent(it) + " of");
            match objective.prefers(score, best) {
                true => format!(", a new best: {share} {}", number(best)),
                false if score == best => ", as good as the best".into(),
                false => format!(", {share} the best, {}", number(best)),
            }
        }
    };
    Some(format!("score {}{against}", number(score)))
}

/// The columns of [`side_by_side`].
pub(super) const TITLES: [&str; 7] = [
    "solution",
    "total",
    "valid",
    "of the best",
    "wins",
    "losses",
    "ties",
];

/// A row for each solution of one optimisation problem, if there are several. Wins and losses are
/// against the first, and the best is that of every run so far, this one included.
pub(super) fn side_by_side(solutions: &[(&Heading, Vec<&Record>)]) -> Vec<[String; 7]> {
    let [
        (
            Heading {
                objective: Some(objective),
                ..
            },
            first,
        ),
        _,
        ..,
    ] = solutions
    else {
        return Vec::new();
    };
    let better = |a: f64, b: f64| if objective.prefers(b, a) { b } else { a };
    let best = |at: usize| {
        let scores = solutions
            .iter()
            .filter_map(|it| it.1.get(at))
            .flat_map(|it| [it.raw_score(), it.best]);
        scores.flatten().reduce(better)
    };
    let bests = Vec::from_iter((0..first.len()).map(best));
    let row = |(place, (heading, records)): (usize, &(&Heading, Vec<&Record>))| {
        let marks: Vec<Mark<'_>> = records.iter().map(|it| it.mark()).collect();
        let beats = |one: &Record, other: &Record| match (one.raw_score(), other.raw_score()) {
            (Some(one), Some(other)) => objective.prefers(one, other),
            (one, _) => one.is_some() && other.verdict.is_rejection(),
        };
        let count = |test: &dyn Fn(&Record, &Record) -> bool| {
            let count = records
                .iter()
                .zip(first)
                .filter(|(own, other)| test(own, other))
                .count();
            if place == 0 {
                String::new()
            } else {
                count.to_string()
            }
        };
        [
            text::escape(&heading.solution),
            total(heading).unwrap_or_default(),
            format!(
                "{}/{}",
                records.iter().filter(|it| it.raw).count(),
                records.len()
            ),
            objective
                .mean_relative(&marks, &bests)
                .map(percent)
                .unwrap_or_default(),
            count(&beats),
            count(&|own, other| beats(other, own)),
            count(&|own, other| own.raw && own.raw_score() == other.raw_score()),
        ]
    };
    solutions.iter().enumerate().map(row).collect()
}

/// What the rows of [`side_by_side`] are measured against.
pub(super) fn legend(first: &Heading) -> String {
    format!(
        "Wins and losses are against {}. The best includes this run.",
        text::escape(&first.solution)
    )
}

/// Those rows for each problem that has them, laid out by `table` with the first solution's heading.
fn each_comparison<'a>(
    sections: impl Iterator<Item = (&'a Heading, &'a [Record])>,
    table: impl Fn(&Heading, Vec<Vec<String>>) -> String,
) -> String {
    let sections =
        Vec::from_iter(sections.map(|(heading, records)| (heading, Vec::from_iter(records))));
    let of = |solutions: &[(&Heading, Vec<&Record>)]| {
        let rows = Vec::from_iter(side_by_side(solutions).into_iter().map(Vec::from));
        (!rows.is_empty()).then(|| table(solutions[0].0, rows))
    };
    sections
        .chunk_by(|a, b| a.0.is_beside(b.0))
        .filter_map(of)
        .collect()
}

/// For a terminal.
pub(super) fn comparisons<'a>(
    sections: impl Iterator<Item = (&'a Heading, &'a [Record])>,
) -> String {
    each_comparison(sections, |first, rows| {
        let (id, legend) = (
            paint(BOLD, text::escape(&first.problem)),
            paint(style::DIM, legend(first)),
        );
        format!("{id}  {legend}\n{}\n", style::columns(&TITLES, &rows, 1..7))
    })
}

pub(super) fn markdown<'a>(sections: impl Iterator<Item = (&'a Heading, &'a [Record])>) -> String {
    each_comparison(sections, |first, mut rows| {
        rows.iter_mut()
            .flatten()
            .for_each(|cell| *cell = markdown::literal(cell));
        let caption = markdown::literal(&format!(
            "{}: {}",
            text::escape(&first.problem),
            legend(first)
        ));
        format!("\n{caption}\n\n{}", markdown::table(&TITLES, &rows, 1..7))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_never_rounded_to_all_or_nothing() {
        let shown = [1.0, 0.0, 0.5, 1.0 / 3.0, 0.99999, 1e-5, 1.2].map(percent);
        assert_eq!(
            shown,
            ["100%", "0%", "50%", "33.33%", "99.999%", "0.001%", "120%"]
        );
    }
}
