//! The page's failures, each with its excerpts, and its errors and warnings.

use maud::{Markup, html};

use super::anchor;
use super::tables::badge;
use crate::model::{CaseReport, Detail, Verdict};
use crate::render::excerpts::{EXPECTED, FOUND};
use crate::render::failures::Failures;
use crate::render::report::SolutionReport;
use crate::render::{Report, text};
use crate::support::Diagnostic;

/// This many failures of a solution are explained, and also the first with each further verdict.
const MAX_EXPLAINED: usize = 20;

/// This many failures of the whole page start unfolded.
const MAX_UNFOLDED: usize = 5;

/// The title of a card shows this many characters of the message.
const MAX_SUMMARY_CHARS: usize = 200;

const MAX_STDERR_LINES: usize = 60;

pub(super) fn diagnostics(diagnostics: &[Diagnostic]) -> Markup {
    html!(@for diagnostic in diagnostics { pre { (text::diagnostic(diagnostic)) } "\n" })
}

/// Returns a card for each failure that is explained, and a link to each solution's other failures.
pub(super) fn cards(report: &Report) -> Markup {
    let mut pieces = Vec::new();
    let mut card_count = 0;
    for (index, solution) in report.solutions.iter().enumerate() {
        let failures = Failures::select(&solution.cases, MAX_EXPLAINED);
        for case in failures.explained {
            let is_unfolded = card_count < MAX_UNFOLDED;
            pieces.push(card(solution, case, is_unfolded));
            card_count += 1;
        }
        if !failures.others.is_empty() {
            let others = text::count(failures.others.len(), "more failure");
            pieces.push(html! {
                p { a href={ "#" (anchor(index)) } { (others) " of " (solution.name()) } }
            });
        }
    }
    html!(@for piece in pieces { (piece) })
}

fn card(solution: &SolutionReport, case: &CaseReport, is_unfolded: bool) -> Markup {
    // A compile error belongs to no single case.
    let case_name = if case.verdict == Verdict::CE {
        String::new()
    } else {
        text::escape(&case.id.case)
    };
    let is_message_cut =
        case.message.contains('\n') || case.message.chars().count() > MAX_SUMMARY_CHARS;
    let mut details = case.details.clone();
    let stderr = text::abridge(&case.stderr, MAX_STDERR_LINES);
    details.push(Detail::new("standard error", stderr));

    html! {
        details.card open[is_unfolded] {
            summary {
                (badge(case.verdict)) " " b { (solution.name()) } " " (case_name) " "
                span.dim { (text::clip(case.summary(), MAX_SUMMARY_CHARS)) }
            }
            div.inside {
                @if is_message_cut { pre { (case.message) } }
                div.excerpts {
                    @for detail in &details {
                        @if !detail.text.is_empty() { (excerpt(detail, &details)) }
                    }
                }
                @if let Some(rerun) = &case.rerun { p.dim { "Rerun: " code { (rerun) } } }
            }
        }
        "\n"
    }
}

/// Returns one of a failure's `details` under its title. In the expected and the found lines, each
/// line is marked that the other side does not have in the same place.
fn excerpt(detail: &Detail, details: &[Detail]) -> Markup {
    let other_lines: Option<Vec<&str>> =
        other_side(detail, details).map(|other| other.text.lines().collect());
    html! {
        figure {
            figcaption { (detail.title) }
            pre {
                @for (index, line) in detail.text.lines().enumerate() {
                    @let differs = other_lines
                        .as_ref()
                        .is_some_and(|other_lines| other_lines.get(index) != Some(&line));
                    // A browser drops the first of these line breaks, which follows `<pre>`.
                    "\n"
                    @if !differs { (line) }
                    @else if detail.title == EXPECTED { ins { (line) } }
                    @else { del { (line) } }
                }
            }
        }
    }
}

/// Returns the found lines for the expected ones, and the reverse. Other details have no partner.
fn other_side<'a>(detail: &Detail, details: &'a [Detail]) -> Option<&'a Detail> {
    let other_title = match &*detail.title {
        EXPECTED => FOUND,
        FOUND => EXPECTED,
        _ => return None,
    };
    details.iter().find(|other| other.title == other_title)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_the_lines_that_differ() {
        let details = [
            Detail::new(FOUND, "1\n<2\n3".into()),
            Detail::new(EXPECTED, "1\n2".into()),
        ];
        let found = excerpt(&details[0], &details).into_string();
        assert!(found.contains("<pre>\n1\n<del>&lt;2</del>\n<del>3</del></pre>"));
    }
}
