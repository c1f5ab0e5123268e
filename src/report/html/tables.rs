//! The page's tables, and the bars in them.

use std::cmp::Reverse;
use std::fmt::Write;
use std::time::Duration;

use super::page::{Page, Part, Row};
use crate::bench::{Figures, Trend};
use crate::plugin::verdict::Verdict;
use crate::report::markup::escape;
use crate::text;

/// Of a solution with more cases than this, the failed and the slowest are listed.
const MAX_ROWS: usize = 1000;

/// Cells in columns. A column with nothing in it is left out.
struct Table<const N: usize> {
    /// A title that starts with `>` is over figures, which stand to the right.
    titles: [&'static str; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    fn html(&self) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let used: Vec<usize> =
            (0..N).filter(|&column| self.rows.iter().any(|row| !row[column].is_empty())).collect();
        let class = |column: usize| match self.titles[column] {
            title if title.starts_with('>') => " class=\"n\"",
            "Problem" | "Case" | "Note" => " class=\"w\"",
            _ => "",
        };
        let mut out = String::from("<div class=\"scroll\" tabindex=\"0\"><table><thead><tr>");
        for &column in &used {
            let title = self.titles[column].trim_start_matches('>');
            let _ = write!(out, "<th{}>{title}</th>", class(column));
        }
        out += "</tr></thead><tbody>\n";
        for row in &self.rows {
            out += "<tr>";
            out.extend(used.iter().map(|&at| format!("<td{}>{}</td>", class(at), row[at])));
            out += "</tr>\n";
        }
        out + "</tbody></table></div>\n"
    }
}

pub(super) fn badge(verdict: Verdict) -> String {
    format!("<span class=\"badge {verdict}\">{verdict}</span>")
}

/// How the cases divide between the verdicts.
pub(super) fn verdict_bar(page: &Page<'_>) -> String {
    let (mut bar, mut key) = (String::new(), String::new());
    for (verdict, count) in page.verdicts() {
        let _ = write!(bar, "<i class=\"{verdict}\" style=\"flex:{count}\"></i>");
        let _ = write!(key, "<span>{} {count}</span>", badge(verdict));
    }
    format!("<div class=\"split\">{bar}</div><p class=\"key\">{key}</p>")
}

/// A row for each solution of each problem, with those that need attention first.
pub(super) fn overview(page: &Page<'_>) -> String {
    let mut problems: Vec<&[Part<'_>]> = page.problems().collect();
    problems
        .sort_by_key(|parts| !parts.iter().flat_map(|it| &it.rows).any(|it| it.needs_attention()));
    let row = |(place, part): (usize, &Part<'_>)| {
        let results = part.rows.iter().map(|row| row.result);
        let passed = results.clone().filter(|result| result.verdict == Verdict::AC).count();
        let total = match part.total {
            Some(total) => total.median,
            None => results.clone().filter_map(|result| result.cpu).reduce(|a, b| a + b),
        };
        let most = |share: fn(Row<'_>) -> Option<f64>| {
            let shares = part.rows.iter().filter_map(|&row| Some((share(row)?, row)));
            shares.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, row)| row)
        };
        let title = part.heading.title.as_deref().filter(|_| place == 0);
        let title = text::clip(title.unwrap_or_default(), 60);
        [
            badge(part.verdict()),
            format!("{} <span class=\"dim\">{}</span>", link(part, &part.name()), escape(&title)),
            format!("{passed}/{}", part.rows.len()),
            time(total, results.clone().any(|result| result.killed)),
            part.total.map(Figures::ratio_text).unwrap_or_default(),
            most(|row| row.result.share_of_limit()).map(time_meter).unwrap_or_default(),
            most(|row| row.memory_share()).map(memory_meter).unwrap_or_default(),
            part.total.map(change).unwrap_or_default(),
        ]
    };
    let titles = [
        "",
        "Problem",
        ">Passed",
        ">All cases",
        ">Ratio",
        ">Slowest, of the limit",
        ">Memory, of the limit",
        "From baseline",
    ];
    let parts = problems.into_iter().flat_map(|parts| parts.iter().enumerate());
    Table { titles, rows: parts.map(row).collect() }.html()
}

/// The cases that have become slower, the worst first.
pub(super) fn slowdowns(page: &Page<'_>) -> String {
    let mut slower = Vec::new();
    for part in &page.parts {
        let rows = part.rows.iter().filter(|row| row.is_slower());
        slower.extend(rows.filter_map(|row| Some((part, row.result, row.figures?))));
    }
    slower.sort_by(|a, b| b.2.change.unwrap_or(0.0).total_cmp(&a.2.change.unwrap_or(0.0)));
    let rows = slower.into_iter().map(|(part, result, figures)| {
        let (before, now) = (time(figures.baseline_median, false), time(figures.median, false));
        [link(part, &part.name()), escape(&result.case), before, now, change(figures)]
    });
    Table { titles: ["Problem", "Case", ">Before", ">Now", "Change"], rows: rows.collect() }.html()
}

/// One solution's cases, and its groups.
pub(super) fn cases(page: &Page<'_>, part: &Part<'_>) -> String {
    let mut listed: Vec<(usize, Row<'_>)> = part.rows.iter().copied().enumerate().collect();
    listed.sort_by_key(|(_, row)| Reverse((row.needs_attention(), row.result.cpu)));
    listed.truncate(MAX_ROWS);
    listed.sort_by_key(|&(place, _)| place);
    let row = |(_, row): (usize, Row<'_>)| {
        let Row { result, figures } = row;
        let spread = figures.map(|figures| match figures.noisy {
            true => format!("<span class=\"warn\">noisy</span> {}", figures.spread_text()),
            false => figures.spread_text(),
        });
        [
            badge(result.verdict),
            escape(&result.case),
            result.input_bytes.map(text::size).unwrap_or_default(),
            time_meter(row),
            time(figures.and_then(|figures| figures.min), false),
            spread.unwrap_or_default(),
            figures.map(Figures::ratio_text).unwrap_or_default(),
            memory_meter(row),
            figures.map(change).unwrap_or_default(),
            escape(&text::clip(result.summary(), 120)),
        ]
    };
    let titles = [
        "",
        "Case",
        ">Input",
        if page.command == "bench" { ">Median, of the limit" } else { ">Time, of the limit" },
        ">Min",
        ">Spread",
        ">Ratio",
        ">Memory, of the limit",
        "From baseline",
        "Note",
    ];
    let mut out = Table { titles, rows: listed.into_iter().map(row).collect() }.html();
    if part.rows.len() > MAX_ROWS {
        let rest = text::count(part.rows.len() - MAX_ROWS, "quicker case");
        let _ = write!(out, "<p class=\"dim\">Not listed: {rest}. The JSON report has all.</p>");
    }
    out + &groups(part)
}

fn groups(part: &Part<'_>) -> String {
    if part.heading.groups.is_empty() {
        return String::new();
    }
    let results: Vec<_> = part.rows.iter().map(|row| row.result.clone()).collect();
    let scores = part.heading.scores(&results).map(|score| {
        let group = score.group;
        let points = score.earned().zip(group.points).filter(|_| score.judged == group.cases);
        let points = points.map(|(won, of)| format!(", {won}/{of} points")).unwrap_or_default();
        let name = escape(&group.name);
        format!("<span><b>{name}</b> {} of {} passed{points}</span>", score.passed, group.cases)
    });
    format!("<p class=\"key dim\">{}</p>", scores.collect::<String>())
}

fn link(part: &Part<'_>, words: &str) -> String {
    format!("<a href=\"#p{}\">{}</a>", part.number, escape(words))
}

fn time(time: Option<Duration>, at_least: bool) -> String {
    let bound = if at_least { "≥ " } else { "" };
    time.map(|time| format!("{bound}{}", text::time(time))).unwrap_or_default()
}

fn time_meter(Row { result, .. }: Row<'_>) -> String {
    let Some((share, limit)) = result.share_of_limit().zip(result.time_limit) else {
        return String::new();
    };
    meter(&time(result.cpu, result.killed), share, &text::time_limit(limit))
}

fn memory_meter(row: Row<'_>) -> String {
    let Some((share, peak)) = row.memory_share().zip(row.result.peak_kib) else {
        return String::new();
    };
    let limit = text::size(row.result.memory_limit_kib.saturating_mul(1024));
    meter(&format!("{:.1} MiB", peak as f64 / 1024.0), share, &limit)
}

/// A figure, a bar that its limit would fill, and that limit.
fn meter(figure: &str, share: f64, limit: &str) -> String {
    let level = match share {
        ..=0.5 => "",
        ..1.0 => " near",
        _ => " over",
    };
    format!(
        "{figure}<span class=\"meter{level}\" title=\"{}\"><i style=\"width:{:.1}%\"></i></span>\
         <small>{limit}</small>",
        text::percent(share),
        share.min(1.0) * 100.0,
    )
}

/// A bar from the middle, which twice or half the time would fill.
fn change(figures: &Figures) -> String {
    let class = match figures.trend {
        None => return String::new(),
        Some(Trend::Slower) => "slower",
        Some(Trend::Faster) => "faster",
        Some(_) => "dim",
    };
    let reach = figures.change.map_or(0.0, |change| (1.0 + change).log2().clamp(-1.0, 1.0) * 50.0);
    format!(
        "<span class=\"{class}\"><span class=\"change\">\
         <i style=\"left:{:.0}%;width:{:.0}%\"></i></span>{}</span>",
        50.0 + reach.min(0.0),
        reach.abs(),
        figures.change_text()
    )
}
