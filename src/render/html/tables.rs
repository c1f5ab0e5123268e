//! The page's tables, and the bars in them.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::{anchor, is_empty};
use crate::model::statistics::Trend;
use crate::model::{CaseReport, Metric, SinceEarlier, Verdict};
use crate::render::report::{self, SolutionReport};
use crate::render::style::{BAD, GOOD};
use crate::render::table::{Cell, Column, Content, Table};
use crate::render::tables::overview::{CLOSE_TO_LIMIT, Standing};
use crate::render::tables::{cost, scores_against, side_by_side, timings};
use crate::render::{Report, scores, text};

/// Of a solution with more cases than this, only the failed and the slowest are listed.
const MAX_LISTED_CASES: usize = 1000;

/// Writes a table as HTML. A table without rows is left out.
fn layout(table: &Table<Markup>) -> Markup {
    let shown_columns = table.shown_columns(is_empty);
    html! {
        @if !table.rows.is_empty() {
            div.scroll tabindex="0" { table {
                thead { tr {
                    @for &index in &shown_columns {
                        @let column = &table.columns[index];
                        th class=[css_class(column)] { (column.title) }
                    }
                } }
                tbody { @for row in &table.rows {
                    "\n" tr {
                        @for &index in &shown_columns {
                            td class=[css_class(&table.columns[index])] { (row[index]) }
                        }
                    }
                } }
            } }
        }
    }
}

/// Writes a table that other formats show too. Its good and bad news keep their colours.
pub(super) fn layout_shared(shared: Table) -> Markup {
    let mut table = Table::new(shared.columns);
    for row in shared.rows {
        table.add_row(row.iter().map(coloured_cell).collect());
    }
    layout(&table)
}

fn coloured_cell(cell: &Cell) -> Markup {
    if cell.style == BAD {
        html!(span.slower { (cell.plain_text()) })
    } else if cell.style == GOOD {
        html!(span.faster { (cell.plain_text()) })
    } else {
        text_cell(cell.plain_text())
    }
}

/// Returns the class by which `page.css` lets words wrap, and aligns numbers to the right.
fn css_class(column: &Column) -> Option<&'static str> {
    match column.content {
        Content::Text => Some("w"),
        Content::Figures => Some("n"),
        Content::Label => None,
    }
}

/// Returns a cell of plain text, which is empty for `None`.
fn text_cell(text: impl Into<Option<String>>) -> Markup {
    html!((text.into().unwrap_or_default()))
}

pub(super) fn badge(verdict: Verdict) -> Markup {
    html!(span class={ "badge " (verdict) } { (verdict) })
}

/// Returns a bar that shows how the cases divide between the verdicts, and its key.
pub(super) fn verdict_bar(report: &Report) -> Markup {
    let counts = report.verdict_counts();
    if counts.is_empty() {
        return Markup::default();
    }
    html! {
        div.split {
            @for (verdict, count) in &counts { i class=(verdict) style={ "flex:" (count) } {} }
        }
        p.key { @for (&verdict, count) in &counts { span { (badge(verdict)) " " (count) } } }
    }
}

/// Returns a row for each solution of each problem, in the order that a terminal has them.
pub(super) fn overview(report: &Report) -> Markup {
    let total_title = match report.metric() {
        Metric::Cpu | Metric::Calls => "Total time",
        Metric::Instructions => "Instructions",
    };
    let mut table = Table::new(vec![
        Column::label(""),
        Column::text("Problem"),
        Column::figures("Passed"),
        Column::figures("Points"),
        Column::figures(total_title),
        Column::label("Change"),
        Column::figures("Ratio"),
        Column::figures("Slowest / limit"),
        Column::figures("Memory / limit"),
    ]);
    let standings = report.solutions.iter().map(Standing::new);
    let mut indexed_standings: Vec<(usize, Standing<'_>)> = standings.enumerate().collect();
    indexed_standings.sort_by_cached_key(|(_, standing)| standing.urgency());
    for (index, standing) in indexed_standings {
        let solution = standing.solution;
        let title = solution.heading.title.as_deref().unwrap_or_default();
        let total = solution.total_figures();
        table.add_row(vec![
            badge(standing.verdict),
            html!((link(index, solution)) " " span.dim { (text::escape_and_clip(title, 60)) }),
            text_cell(standing.passed_text()),
            text_cell(scores::points_or_total(&solution.heading)),
            text_cell(cost::total(&[solution], report.metric())),
            change_bar(&total.since_earlier),
            text_cell(timings::ratio_text(&total)),
            standing.slowest.and_then(time_meter).unwrap_or_default(),
            standing.largest.and_then(memory_meter).unwrap_or_default(),
        ]);
    }
    layout(&table)
}

/// Returns the cases that have become slower, the worst first.
pub(super) fn slowdowns(report: &Report) -> Markup {
    let mut slower_cases = Vec::new();
    for (index, solution) in report.solutions.iter().enumerate() {
        for case in &solution.cases {
            if is_slower(case) {
                slower_cases.push((link(index, solution), case));
            }
        }
    }
    let change_of = |case: &CaseReport| case.figures().since_earlier.change.unwrap_or(0.0);
    slower_cases.sort_by(|(_, a), (_, b)| change_of(b).total_cmp(&change_of(a)));

    let mut table = Table::new(vec![
        Column::text("Problem"),
        Column::text("Case"),
        Column::label("Change"),
        Column::figures("Before"),
        Column::figures("Now"),
    ]);
    for (solution_link, case) in slower_cases {
        let figures = case.figures();
        let [before, now] = timings::before_and_now(&figures);
        table.add_row(vec![
            solution_link,
            text_cell(text::escape(&case.id.case)),
            change_bar(&figures.since_earlier),
            text_cell(before),
            text_cell(now),
        ]);
    }
    layout(&table)
}

fn is_slower(case: &CaseReport) -> bool {
    case.figures().trend() == Some(Trend::Slower)
}

/// Returns the table of one solution's cases, and what the solution has earned in each group.
pub(super) fn cases(solution: &SolutionReport) -> Markup {
    let heading = &solution.heading;
    let case_count = solution.cases.len();
    let groups = report::group_tree(heading, &solution.cases);
    html! {
        (layout(&cases_table(solution)))
        @if case_count > MAX_LISTED_CASES {
            @let unlisted = text::count(case_count - MAX_LISTED_CASES, "faster case");
            p.dim { "Not listed: " (unlisted) ". The JSON report has all cases." }
        }
        @if heading.objective.is_some() {
            @let passed_count = report::passed_count(&solution.cases);
            p { (passed_count) " of " (case_count) " passed" (scores::of_solution(heading)) }
        }
        @if !groups.inner.is_empty() {
            p.key.dim { @for tree in groups.descendants() {
                span { b { (text::escape(&tree.group.name)) } " " (scores::of_group(tree)) }
            } }
        }
    }
}

fn cases_table(solution: &SolutionReport) -> Table<Markup> {
    let is_timed = solution.timing.is_some();
    let times_calls = solution
        .cases
        .iter()
        .any(|case| case.figures().metric == Metric::Calls);
    let time_title = if times_calls {
        "Process / limit"
    } else if is_timed {
        "Median / limit"
    } else {
        "Time / limit"
    };
    // `bench` does not read the best scores, so it has nothing to compare a score with.
    let objective = if is_timed {
        None
    } else {
        solution.heading.objective
    };

    let mut table = Table::new(vec![
        Column::label(""),
        Column::text("Case"),
        Column::label("Change"),
        Column::figures("Input"),
        Column::figures("Instructions"),
        Column::figures("Parse"),
        Column::figures("One call"),
        Column::figures(time_title),
        Column::figures(if times_calls { "Fastest call" } else { "Min" }),
        Column::figures("Spread"),
        Column::figures("Ratio"),
        Column::figures("Memory / limit"),
        Column::text("Score"),
        Column::text("Note"),
    ]);
    for case in listed_cases(&solution.cases) {
        let figures = case.figures();
        // The interval of a change already says what noise has done to it.
        let shows_noise = figures.noisy && figures.since_earlier.change_low.is_none();
        table.add_row(vec![
            badge(case.verdict),
            text_cell(text::escape(&case.id.case)),
            change_bar(&figures.since_earlier),
            text_cell(case.input_bytes.map(text::size)),
            text_cell(timings::instructions_text(figures.instructions)),
            text_cell(figures.parse.map(text::fine_time)),
            text_cell(cost::of_one_call(case).map(text::fine_time)),
            time_meter(case).unwrap_or_default(),
            text_cell(timings::time_text(&figures, figures.min)),
            html! {
                @if shows_noise { span.warn { "noisy" } " " }
                (timings::spread_text(&figures))
            },
            text_cell(timings::ratio_text(&figures)),
            memory_meter(case).unwrap_or_default(),
            text_cell(scores::of_case(case, objective)),
            text_cell(text::clip(&case.note(), 120)),
        ]);
    }
    table
}

/// Returns at most `MAX_LISTED_CASES` of the cases, in their own order. Those that failed or became
/// slower are kept first, and then those that took longest.
fn listed_cases(cases: &[CaseReport]) -> Vec<&CaseReport> {
    let mut indices: Vec<usize> = (0..cases.len()).collect();
    indices.sort_by_key(|&index| {
        let case = &cases[index];
        let needs_attention = case.failed || is_slower(case);
        Reverse((needs_attention, case.cpu))
    });
    indices.truncate(MAX_LISTED_CASES);
    indices.sort_unstable();
    indices.into_iter().map(|index| &cases[index]).collect()
}

/// Returns the table of an optimisation problem's solutions, or nothing unless there are several.
pub(super) fn solutions_side_by_side(solutions: &[SolutionReport]) -> Markup {
    let Some(plain_table) = side_by_side::table(solutions) else {
        return Markup::default();
    };
    html! {
        (layout_shared(plain_table))
        p.dim { (side_by_side::legend(&solutions[0].heading)) }
    }
}

/// Returns the wins and losses of `run --against`, or nothing for any other report.
pub(super) fn scores_against_revision(report: &Report) -> Markup {
    html! {
        @if let Some(scores) = &report.scores_against {
            p.dim { (scores_against::caption(scores)) }
            (layout_shared(scores_against::table(scores)))
        }
    }
}

/// Returns a link to the cases of the solution that the report has at `index`.
fn link(index: usize, solution: &SolutionReport) -> Markup {
    html!(a href={ "#" (anchor(index)) } { (solution.name()) })
}

fn time_meter(case: &CaseReport) -> Option<Markup> {
    let time = text::time_or_lower_bound(case.killed, case.cpu?);
    let limit = text::time_limit(case.time_limit?);
    Some(meter(&time, case.share_of_time_limit()?, &limit))
}

fn memory_meter(case: &CaseReport) -> Option<Markup> {
    let peak = text::kib_as_mib(case.peak_kib?);
    let limit = text::size(case.memory_limit_kib.saturating_mul(1024));
    Some(meter(&peak, case.share_of_memory_limit()?, &limit))
}

/// Returns a figure, a bar that is filled to the figure's `share` of its limit, and that limit.
fn meter(figure: &str, share: f64, limit: &str) -> Markup {
    let is_over = share >= 1.0;
    let is_near = share > CLOSE_TO_LIMIT && !is_over;
    html! {
        (figure)
        span.meter.near[is_near].over[is_over] title=(text::percent(share)) {
            i style=(format!("width:{:.1}%", share.min(1.0) * 100.0)) {}
        }
        small { (limit) }
    }
}

/// Returns a change in words, with a bar from the middle to that change and a thin line over its
/// interval. Returns nothing if nothing was compared.
fn change_bar(since_earlier: &SinceEarlier) -> Markup {
    let class = match since_earlier.trend {
        Some(Trend::Slower) => "slower",
        Some(Trend::Faster) => "faster",
        Some(_) => "dim",
        None => return Markup::default(),
    };
    let interval = since_earlier.change_low.zip(since_earlier.change_high);
    html! {
        span class=(class) {
            span.change {
                i style=(bar_between(0.0, since_earlier.change.unwrap_or(0.0))) {}
                @if let Some((low, high)) = interval {
                    i.interval style=(bar_between(low, high)) {}
                }
            }
            (timings::change_text(since_earlier))
        }
    }
}

/// Returns the style of a bar from one change to another. The right end stands for twice the time,
/// and the left end for half the time. The middle is stretched, so that a few percent show.
fn bar_between(change: f64, other_change: f64) -> String {
    let [first, second] = [change, other_change].map(|change| {
        let doublings = (1.0 + change).log2().clamp(-1.0, 1.0);
        50.0 + 50.0 * doublings.abs().sqrt().copysign(doublings)
    });
    let left = first.min(second);
    let width = (first - second).abs();
    format!("left:{left:.0}%;width:{width:.0}%")
}
