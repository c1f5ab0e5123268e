//! The table of a problem's solutions against its groups.

use std::fmt::Write;

use crate::build::Solution;
use crate::plugin::verdict::Verdict;
use crate::report::style::{self, BAD, DIM, GOOD, pad, paint};
use crate::report::{CaseResult, Heading};
use crate::text;

/// One row for each solution, with its results and whether they are as expected, if that is known.
pub(crate) fn matrix(
    heading: &Heading,
    rows: &[(&Solution, &[CaseResult], Option<bool>)],
) -> String {
    let in_a_group = |result: &CaseResult| {
        heading.groups.iter().any(|group| text::is_within(&result.case, &group.name))
    };
    let cases = rows.first().map_or(&[][..], |row| row.1);
    let mut columns: Vec<Option<&str>> =
        heading.scores(cases).map(|score| Some(score.group.name.as_str())).collect();
    if !cases.iter().all(in_a_group) {
        columns.push(None);
    }
    let rest = if columns.len() > 1 { "others" } else { "cases" };

    let titles = ["solution", "expected"]
        .into_iter()
        .chain(columns.iter().map(|it| it.unwrap_or(rest)))
        .chain(["slowest", ""]);
    let mut table = vec![titles.map(|title| (DIM, text::escape(title))).collect::<Vec<_>>()];
    for &(solution, results, as_expected) in rows {
        let plain = anstyle::Style::new();
        let mut row =
            vec![(plain, text::escape(&solution.name)), (plain, solution.expectation.to_string())];
        for column in &columns {
            let belongs = |result: &&CaseResult| {
                column.map_or_else(|| !in_a_group(result), |it| text::is_within(&result.case, it))
            };
            let verdicts: Vec<Verdict> =
                results.iter().filter(belongs).map(|result| result.verdict).collect();
            row.push(match verdicts.iter().find(|&&verdict| verdict != Verdict::AC) {
                Some(&first) => {
                    let count = verdicts.iter().filter(|&&verdict| verdict == first).count();
                    (style::of_verdict(first), format!("{first} {count}/{}", verdicts.len()))
                }
                None => (GOOD, "AC".into()),
            });
        }
        let slowest = results.iter().filter_map(|result| Some((result.cpu?, result.killed))).max();
        let slowest = slowest
            .map(|(cpu, killed)| format!("{}{}", if killed { "≥ " } else { "" }, text::time(cpu)));
        row.push((plain, slowest.unwrap_or_default()));
        row.push(match as_expected {
            Some(true) => (DIM, "ok".into()),
            Some(false) => (BAD, "not as expected".into()),
            None => (DIM, "not judged".into()),
        });
        table.push(row);
    }

    let width =
        |column: usize| table.iter().map(|row| style::width(&row[column].1)).max().unwrap_or(0);
    let mut out = String::new();
    for row in &table {
        let last = row.iter().rposition(|(_, cell)| !cell.is_empty()).unwrap_or(0);
        for (column, (look, cell)) in row[..=last].iter().enumerate() {
            let _ = write!(
                out,
                "  {}",
                paint(*look, pad(cell, if column == last { 0 } else { width(column) }))
            );
        }
        out.push('\n');
    }
    out
}
