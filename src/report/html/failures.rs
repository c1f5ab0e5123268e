//! The page's failures, each with its excerpts, and its errors and warnings.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::page::{Page, Part};
use super::tables::badge;
use crate::fault::Fault;
use crate::plugin::verdict::Verdict;
use crate::report::CaseResult;
use crate::report::markup::escape;
use crate::text;

/// How many failures of a solution are explained, beyond the first with each verdict.
const EXPLAINED: usize = 20;

/// How many start unfolded.
const OPEN: usize = 5;

pub(super) fn faults(faults: &[Fault]) -> String {
    faults.iter().map(|fault| format!("<pre>{}</pre>\n", escape(&fault.to_string()))).collect()
}

pub(super) fn all(page: &Page<'_>) -> String {
    let (mut out, mut shown) = (String::new(), 0);
    for part in &page.parts {
        let mut failed: Vec<_> =
            part.rows.iter().map(|it| it.result).filter(|it| it.failed).collect();
        failed.dedup_by(|a, b| a.verdict == Verdict::CE && a.message == b.message);
        let (mut seen, mut unexplained) = (BTreeSet::new(), 0);
        for (index, result) in failed.into_iter().enumerate() {
            if seen.insert(result.verdict) || index < EXPLAINED {
                out += &failure(part, result, shown < OPEN);
                shown += 1;
            } else {
                unexplained += 1;
            }
        }
        if unexplained > 0 {
            let _ = writeln!(
                out,
                "<p><a href=\"#p{}\">{} of {}</a></p>",
                part.number,
                text::count(unexplained, "more failure"),
                escape(&part.name())
            );
        }
    }
    out
}

fn failure(part: &Part<'_>, result: &CaseResult, open: bool) -> String {
    let case = if result.verdict == Verdict::CE { "" } else { &result.case };
    let mut out = format!(
        "<details class=\"card\"{}><summary>{} <b>{}</b> {} <span class=\"dim\">{}</span>\
         </summary><div class=\"inside\">",
        if open { " open" } else { "" },
        badge(result.verdict),
        escape(&part.name()),
        escape(case),
        escape(&text::clip(result.summary(), 200)),
    );
    if result.message.contains('\n') || result.message.chars().count() > 200 {
        let _ = write!(out, "<pre>{}</pre>", escape(&result.message));
    }
    let find = |title: &str| result.details.iter().find(|it| it.title == title).map(|it| &it.text);
    out += "<div class=\"excerpts\">";
    for detail in &result.details {
        let body = match (detail.title.as_str(), find("expected"), find("found")) {
            ("expected", _, Some(found)) => marked(&detail.text, found, "ins"),
            ("found", Some(expected), _) => marked(&detail.text, expected, "del"),
            _ => escape(&detail.text),
        };
        out += &excerpt(&detail.title, &body);
    }
    if !result.stderr.is_empty() {
        out += &excerpt("standard error", &escape(&text::abridge(&result.stderr, 60)));
    }
    out += "</div>";
    if let Some(rerun) = &result.rerun {
        let _ = write!(out, "<p class=\"dim\">Rerun: <code>{}</code></p>", escape(rerun));
    }
    out + "</div></details>\n"
}

/// A browser drops a line break that follows `<pre>`, so one is put there for it to drop.
fn excerpt(title: &str, html: &str) -> String {
    format!("<figure><figcaption>{}</figcaption><pre>\n{html}</pre></figure>", escape(title))
}

/// `own`, with a tag round each line that `other` does not have in that place.
fn marked(own: &str, other: &str, tag: &str) -> String {
    let mut others = other.lines();
    let lines = own.lines().map(|line| match others.next() == Some(line) {
        true => escape(line),
        false => format!("<{tag}>{}</{tag}>", escape(line)),
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_the_lines_that_differ() {
        assert_eq!(marked("1\n<2\n3", "1\n2", "del"), "1\n<del>&lt;2</del>\n<del>3</del>");
    }
}
