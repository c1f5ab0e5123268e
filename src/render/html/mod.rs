//! A report as one page that needs no other file, no network and no script.
//!
//! The templates escape markup. A name also goes through `text::escape`, for its control
//! characters.

mod chart;
mod commits;
mod failures;
mod file;
mod growth;
mod plot;
mod tables;

use maud::{Markup, PreEscaped, html};

pub(crate) use self::file::{ensure_writable, write};
use super::report::{self, Details, SolutionReport};
use super::tables::overview::{Standing, severity};
use super::{Report, origin, text};
use crate::model::{MAIN, Origin};

/// With more problems than this, each starts folded.
const MAX_UNFOLDED_PROBLEMS: usize = 12;

/// Returns the page's `<html>` element. [`file::write`] puts the doctype and a marker before it.
fn page(report: &Report) -> Markup {
    let command = if is_bench(report) { "bench" } else { "run" };
    let conclusion = report.conclusion().to_string();
    let mut sections = vec![
        ("Errors", failures::diagnostics(&report.errors)),
        ("Growth", growth::cards(report.growth())),
        (
            "Commits",
            commits::section(report.commits().unwrap_or_default()),
        ),
        ("Scores", tables::scores_against_revision(report)),
        ("Overview", tables::overview(report)),
        ("Slowdowns", tables::slowdowns(report)),
        ("Failures", failures::cards(report)),
        ("Warnings", failures::diagnostics(&report.warnings)),
        ("Problems", problem_cards(report)),
    ];
    sections.retain(|(_, body)| !is_empty(body));

    html! {
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title { (conclusion) ": casebook " (command) }
                style { "\n" (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    p.dim { "casebook " (command) }
                    h1 class=(conclusion.to_lowercase()) { (conclusion) }
                    p { (counts(report)) }
                    @if let Some(conditions) = conditions(report) {
                        p.dim { (text::escape(conditions)) }
                    }
                    @for origin in &report.origins { (origin_list(origin)) }
                    (tables::verdict_bar(report))
                    nav { @for (name, _) in &sections { a href={ "#" (name) } { (name) } } }
                }
                main {
                    @for (name, body) in sections {
                        "\n" section id=(name) { h2 { (name) } "\n" (body) }
                    }
                }
            }
        }
        "\n"
    }
}

fn is_bench(report: &Report) -> bool {
    matches!(report.details, Details::Bench(_))
}

fn is_empty(markup: &Markup) -> bool {
    let PreEscaped(text) = markup;
    text.is_empty()
}

/// Returns the line under the conclusion. A run's verdicts are counted in the bar below it.
fn counts(report: &Report) -> String {
    if is_bench(report) {
        return report.counts();
    }
    let passed_count: usize = report
        .solutions
        .iter()
        .map(|solution| report::passed_count(&solution.cases))
        .sum();
    let line = format!(
        "{passed_count} of {} passed in {}",
        text::count(report.cases().count(), "case"),
        text::count(report.problem_count(), "problem")
    );
    match report.cases().filter(|case| case.cached).count() {
        0 => line,
        reused_count => format!("{line} ({reused_count} reused)"),
    }
}

/// Says how the times of `bench` were taken, or which shard of a run this is.
fn conditions(report: &Report) -> Option<String> {
    let Details::Bench(details) = &report.details else {
        return report.shard.map(|shard| format!("Shard {shard}"));
    };
    let mut text = origin::method(report).to_owned();
    if let Some(baseline) = &details.baseline {
        let threshold = baseline.threshold;
        text +=
            &format!(" A change counts only if it is larger than both the noise and {threshold}.");
    }
    if let Some(comparison) = origin::comparison_with_revision(report) {
        text += &format!(" {comparison}");
    }
    Some(text)
}

/// Returns the date, the commit, the compilers and the machine, as far as they are known.
fn origin_list(origin: &Origin) -> Markup {
    let facts = [
        ("Date", Some(origin::date_and_time(origin))),
        ("Commit", origin::commit(origin)),
        ("Compilers", origin::compilers(origin)),
        ("Machine", Some(origin::machine(origin))),
    ];
    html! {
        dl.key {
            @for (name, value) in facts {
                @if let Some(value) = value { div { dt { (name) } dd { (value) } } }
            }
        }
    }
}

/// Returns the id of the element that shows the cases of the report's solution at this index.
fn anchor(solution_index: usize) -> String {
    format!("p{solution_index}")
}

/// Returns a card for each problem, or for each part of a problem with parts.
fn problem_cards(report: &Report) -> Markup {
    let is_unfolded = report.solutions_by_question().count() <= MAX_UNFOLDED_PROBLEMS;
    let mut cards = Vec::new();
    let mut first_index = 0;
    for solutions in report.solutions_by_question() {
        // A program that is identical in the revision has no times to show.
        let is_identical = solutions
            .iter()
            .all(|solution| solution.total_figures().since_earlier.identical);
        cards.push(problem_card(
            solutions,
            first_index,
            is_unfolded && !is_identical,
        ));
        first_index += solutions.len();
    }
    html!(@for card in cards { (card) "\n" })
}

/// Returns the card of one problem, whose `solutions` start at `first_index` in the report.
fn problem_card(solutions: &[SolutionReport], first_index: usize, is_unfolded: bool) -> Markup {
    let heading = &solutions[0].heading;
    let worst_verdict = solutions
        .iter()
        .map(|solution| Standing::new(solution).verdict)
        .max_by_key(|&verdict| severity(verdict));
    html! {
        details.card open[is_unfolded] {
            summary {
                @if let Some(verdict) = worst_verdict { (tables::badge(verdict)) }
                " " b { (text::escape(&heading.problem)) } " "
                @let title = heading.title.as_deref().unwrap_or_default();
                span.dim { (text::escape_and_clip(title, 200)) }
            }
            div.inside id=(anchor(first_index)) {
                @if let Some(url) = heading.web_address() {
                    p { a href=(text::escape(url)) rel="noreferrer" { "Statement" } }
                }
                (tables::solutions_side_by_side(solutions))
                @if let Some(chart) = chart::time_by_size(solutions) { (chart) }
                @for (offset, solution) in solutions.iter().enumerate() {
                    @let name = text::escape(&solution.heading.solution);
                    @if offset > 0 {
                        h3 id=(anchor(first_index + offset)) { (name) }
                    } @else if solutions.len() > 1 || solution.heading.solution != MAIN {
                        h3 { (name) }
                    }
                    (tables::cases(solution))
                }
            }
        }
    }
}
