//! The page's tables, and the bars in them.

use std::cmp::Reverse;
use std::time::Duration;

use maud::{Markup, html};

use super::page::{Page, Row, Solved};
use crate::model::Verdict;
use crate::render::overview::Standing;
use crate::render::{Record, bench, record, scores, text};
use crate::workflows::bench::{Figures, Trend};

/// Of a solution with more cases than this, the failed and the slowest are listed.
const MAX_ROWS: usize = 1000;

/// A column's class and title. Figures stand to the right, and words may wrap.
type Column = (Option<&'static str>, &'static str);
const BADGE: Column = (None, "");
const FIGURES: Option<&str> = Some("n");
const WORDS: Option<&str> = Some("w");

/// Cells in columns. A column with nothing in it is left out.
fn table<const N: usize>(columns: [Column; N], rows: impl Iterator<Item = [Markup; N]>) -> Markup {
    let rows = Vec::from_iter(rows);
    let used = Vec::from_iter((0..N).filter(|&at| rows.iter().any(|row| !row[at].0.is_empty())));
    html! {
        @if !rows.is_empty() {
            div.scroll tabindex="0" { table {
                thead { tr { @for &at in &used { th class=[columns[at].0] { (columns[at].1) } } } }
                tbody { @for row in &rows {
                    "\n" tr { @for &at in &used { td class=[columns[at].0] { (row[at]) } } }
                } }
            } }
        }
    }
}

/// Text, or nothing.
fn cell(text: impl Into<Option<String>>) -> Markup {
    html!((text.into().unwrap_or_default()))
}

pub(super) fn badge(verdict: Verdict) -> Markup {
    html!(span class={ "badge " (verdict) } { (verdict) })
}

/// How the cases divide between the verdicts.
pub(super) fn verdict_bar(page: &Page<'_>) -> Markup {
    let counts = page.verdicts();
    html! {
        div.split { @for (it, count) in &counts { i class=(it) style={ "flex:" (count) } {} } }
        p.key { @for (it, count) in &counts { span { (badge(*it)) " " (count) } } }
    }
}

/// A row for each solution of each problem, in the order that a terminal has them.
pub(super) fn overview(page: &Page<'_>) -> Markup {
    let mut parts = Vec::from_iter(&page.parts);
    parts.sort_by_cached_key(|part| part.standing.order());
    let row = |part: &Solved<'_>| {
        let Standing {
            verdict,
            passed,
            total,
            killed,
            slowest,
            largest,
            ..
        } = part.standing;
        let title = part.heading.title.as_deref().unwrap_or_default();
        [
            badge(verdict),
            html!((link(part)) " " span.dim { (text::brief(title, 60)) }),
            cell(format!("{passed}/{}", part.rows.len())),
            cell(scores::points_or_total(part.heading)),
            cell(total.map(|it| text::at_least(killed, it))),
            cell(part.total.map(bench::ratio)),
            slowest.and_then(time_meter).unwrap_or_default(),
            largest.and_then(memory_meter).unwrap_or_default(),
            part.total.and_then(change).unwrap_or_default(),
        ]
    };
    let columns = [
        BADGE,
        (WORDS, "Problem"),
        (FIGURES, "Passed"),
        (FIGURES, "Points"),
        (FIGURES, "All cases"),
        (FIGURES, "Ratio"),
        (FIGURES, "Slowest, of the limit"),
        (FIGURES, "Memory, of the limit"),
        (None, "From baseline"),
    ];
    table(columns, parts.into_iter().map(row))
}

/// The cases that have become slower, the worst first.
pub(super) fn slowdowns(page: &Page<'_>) -> Markup {
    let mut slower = Vec::new();
    for part in &page.parts {
        let rows = part.rows.iter().filter(|row| row.is_slower());
        slower.extend(rows.filter_map(|row| Some((part, row.result, row.figures?))));
    }
    slower.sort_by(|a, b| {
        b.2.change
            .unwrap_or(0.0)
            .total_cmp(&a.2.change.unwrap_or(0.0))
    });
    let rows = slower.into_iter().map(|(part, result, figures)| {
        let (before, now) = (time(figures.baseline_median), time(figures.median));
        [
            link(part),
            cell(text::escape(&result.id.case)),
            before,
            now,
            change(figures).unwrap_or_default(),
        ]
    });
    table(
        [
            (WORDS, "Problem"),
            (WORDS, "Case"),
            (FIGURES, "Before"),
            (FIGURES, "Now"),
            (None, "Change"),
        ],
        rows,
    )
}

/// One solution's cases, and its groups.
pub(super) fn cases(page: &Page<'_>, part: &Solved<'_>) -> Markup {
    let mut listed: Vec<(usize, Row<'_>)> = part.rows.iter().copied().enumerate().collect();
    listed.sort_by_key(|(_, row)| Reverse((row.needs_attention(), row.result.cpu)));
    listed.truncate(MAX_ROWS);
    listed.sort_by_key(|&(place, _)| place);
    let row = |(_, Row { result, figures }): (usize, Row<'_>)| {
        [
            badge(result.verdict),
            cell(text::escape(&result.id.case)),
            cell(result.input_bytes.map(text::size)),
            time_meter(result).unwrap_or_default(),
            time(figures.and_then(|figures| figures.min)),
            html! {
                @if figures.is_some_and(|it| it.noisy) { span.warn { "noisy" } " " }
                (cell(figures.map(bench::spread)))
            },
            cell(figures.map(bench::ratio)),
            memory_meter(result).unwrap_or_default(),
            figures.and_then(change).unwrap_or_default(),
            cell(scores::of_case(
                result,
                part.heading.objective.filter(|_| !page.is_bench),
            )),
            cell(text::clip(result.summary(), 120)),
        ]
    };
    let columns = [
        BADGE,
        (WORDS, "Case"),
        (FIGURES, "Input"),
        (
            FIGURES,
            if page.is_bench {
                "Median, of the limit"
            } else {
                "Time, of the limit"
            },
        ),
        (FIGURES, "Min"),
        (FIGURES, "Spread"),
        (FIGURES, "Ratio"),
        (FIGURES, "Memory, of the limit"),
        (None, "From baseline"),
        (WORDS, "Score"),
        (WORDS, "Note"),
    ];
    let groups = record::groups(part.heading, part.rows.iter().map(|row| row.result));
    html! {
        (table(columns, listed.into_iter().map(row)))
        @for rest in text::counts(&[(part.rows.len().saturating_sub(MAX_ROWS), "quicker case")]) {
            p.dim { "Not listed: " (rest) ". The JSON report has all." }
        }
        @if part.heading.objective.is_some() {
            p { (part.standing.passed) " of " (part.rows.len()) " passed" (scores::of_solution(part.heading)) }
        }
        @if !groups.inner.is_empty() {
            p.key.dim { @for it in groups.descendants() { span {
                b { (text::escape(&it.group.name)) }
                " " (scores::of_group(it))
            } } }
        }
    }
}

/// The solutions of an optimisation problem, if there are several.
pub(super) fn side_by_side(solutions: &[Solved<'_>]) -> Markup {
    let sections = solutions
        .iter()
        .map(|it| (it.heading, it.rows.iter().map(|row| row.result).collect()));
    let rows = scores::side_by_side(&Vec::from_iter(sections));
    let columns =
        scores::TITLES.map(|title| (if title == "solution" { WORDS } else { FIGURES }, title));
    html! {
        (table(columns, rows.iter().map(|row| row.clone().map(cell))))
        @if !rows.is_empty() { p.dim { (scores::legend(solutions[0].heading)) } }
    }
}

fn link(part: &Solved<'_>) -> Markup {
    html!(a href={ "#p" (part.number) } { (part.standing.name()) })
}

fn time(time: Option<Duration>) -> Markup {
    cell(time.map(text::time))
}

fn time_meter(result: &Record) -> Option<Markup> {
    Some(meter(
        text::at_least(result.killed, result.cpu?),
        result.share_of_limit()?,
        text::time_limit(result.time_limit?),
    ))
}

fn memory_meter(result: &Record) -> Option<Markup> {
    let limit = text::size(result.memory_limit_kib.saturating_mul(1024));
    Some(meter(
        text::memory(result.peak_kib?),
        result.share_of_memory()?,
        limit,
    ))
}

/// A figure, a bar that its limit would fill, and that limit.
fn meter(figure: String, share: f64, limit: String) -> Markup {
    html! {
        (figure)
        span.meter.near[share > 0.5 && share < 1.0].over[share >= 1.0] title=(text::percent(share)) {
            i style=(format!("width:{:.1}%", share.min(1.0) * 100.0)) {}
        }
        small { (limit) }
    }
}

/// A bar from the middle, which twice or half the time would fill.
fn change(figures: &Figures) -> Option<Markup> {
    let class = match figures.trend? {
        Trend::Slower => "slower",
        Trend::Faster => "faster",
        _ => "dim",
    };
    let reach = figures
        .change
        .map_or(0.0, |change| (1.0 + change).log2().clamp(-1.0, 1.0) * 50.0);
    let place = format!(
        "left:{:.0}%;width:{:.0}%",
        50.0 + reach.min(0.0),
        reach.abs()
    );
    Some(html!(span class=(class) { span.change { i style=(place) {} } (bench::change(figures)) }))
}
