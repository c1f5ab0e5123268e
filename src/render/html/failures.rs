//! The page's failures, each with its excerpts, and its errors and warnings.

use maud::{Markup, html};

use super::page::{Page, Solved};
use super::tables::badge;
use crate::model::Verdict;
use crate::render::excerpts::{Detail, EXPECTED, FOUND};
use crate::render::{Record, failures, text};
use crate::support::Diagnostic;

/// How many failures of a solution are explained, beyond the first with each verdict.
const EXPLAINED: usize = 20;

/// How many start unfolded.
const OPEN: usize = 5;

pub(super) fn diagnostics(all: &[Diagnostic]) -> Markup {
    html!(@for it in all { pre { (text::diagnostic(it)) } "\n" })
}

pub(super) fn all(page: &Page<'_>) -> Markup {
    let mut shown = 0..OPEN;
    html! {
        @for part in &page.parts {
            @let records = part.rows.iter().map(|it| it.result);
            @let [explained, others] = failures::select(records, EXPLAINED);
            @for result in explained { (failure(part, result, shown.next().is_some())) "\n" }
            @for more in text::counts(&[(others.len(), "more failure")]) {
                p { a href={ "#p" (part.number) } { (more) " of " (part.standing.name()) } }
            }
        }
    }
}

fn failure(part: &Solved<'_>, result: &Record, open: bool) -> Markup {
    let case = if result.verdict == Verdict::CE {
        ""
    } else {
        &result.id.case
    };
    let stderr = Detail::new("standard error", text::abridge(&result.stderr, 60));
    html! {
        details.card open[open] {
            summary {
                (badge(result.verdict)) " " b { (part.standing.name()) } " " (text::escape(case)) " "
                span.dim { (text::clip(result.summary(), 200)) }
            }
            div.inside {
                @if result.message.contains('\n') || result.message.chars().count() > 200 {
                    pre { (result.message) }
                }
                div.excerpts {
                    @for it in result.details.iter().chain([&stderr]) {
                        @if !it.text.is_empty() { (excerpt(it, &result.details)) }
                    }
                }
                @if let Some(rerun) = &result.rerun { p.dim { "Rerun: " code { (rerun) } } }
            }
        }
    }
}

/// Of the lines around a difference, those are marked that the other side has not in that place.
fn excerpt(own: &Detail, all: &[Detail]) -> Markup {
    let rival = [(EXPECTED, FOUND), (FOUND, EXPECTED)]
        .into_iter()
        .find(|it| it.0 == own.title);
    let mut others = rival
        .and_then(|(_, title)| all.iter().find(|it| it.title == title))
        .map(|it| it.text.lines());
    html! {
        figure {
            figcaption { (own.title) }
            // A browser drops the line break that follows `<pre>`.
            pre {
                @for line in own.text.lines() {
                    "\n"
                    @if others.as_mut().is_none_or(|it| it.next() == Some(line)) { (line) }
                    @else if own.title == EXPECTED { ins { (line) } }
                    @else { del { (line) } }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_the_lines_that_differ() {
        let all = [
            Detail::new(FOUND, "1\n<2\n3".into()),
            Detail::new(EXPECTED, "1\n2".into()),
        ];
        assert!(
            excerpt(&all[0], &all)
                .0
                .contains("<pre>\n1\n<del>&lt;2</del>\n<del>3</del></pre>")
        );
    }
}
