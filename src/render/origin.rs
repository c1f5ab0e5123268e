//! Says in words where results come from, how they were measured, and what they are compared with.

use super::report::Details;
use super::{Report, text};
use crate::model::{Metric, Origin};

/// Returns the commit, as in `1a2b3c4 with uncommitted changes`, if there is one.
pub(super) fn commit(origin: &Origin) -> Option<String> {
    let hash = text::escape(origin.commit.as_ref()?.short());
    if origin.uncommitted_changes {
        Some(format!("{hash} with uncommitted changes"))
    } else {
        Some(hash)
    }
}

/// Returns the compilers in one line, unless there are none.
pub(super) fn compilers(origin: &Origin) -> Option<String> {
    if origin.compilers.is_empty() {
        return None;
    }
    let names: Vec<String> = origin.compilers.iter().map(text::escape).collect();
    Some(names.join(", "))
}

pub(super) fn machine(origin: &Origin) -> String {
    text::escape(origin.machine.to_string())
}

/// Returns the date with the time of day, as in `2026-12-31 18:05 UTC`.
pub(super) fn date_and_time(origin: &Origin) -> String {
    origin.date.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// Returns a sentence such as `Measured on 2026-12-31 at commit 1a2b3c4, using rustc 1.91.0, on
/// Apple M2, 8 cores.` It has no time of day, so that a README changes less often.
pub(super) fn sentence(origin: &Origin) -> String {
    let mut sentence = format!("Measured on {}", origin.date.strftime("%Y-%m-%d"));
    if let Some(commit) = commit(origin) {
        sentence += &format!(" at commit {commit}");
    }
    if let Some(compilers) = compilers(origin) {
        sentence += &format!(", using {compilers}");
    }
    format!("{sentence}, on {}.", machine(origin))
}

/// Returns a sentence that says what the figures of a report are.
pub(super) fn method(report: &Report) -> &'static str {
    let Details::Bench(details) = &report.details else {
        return "Times are the CPU times of one run.";
    };
    match details.metric {
        Metric::Cpu => "Times are median CPU times.",
        Metric::Calls => "Times are the medians of one call, measured inside the process.",
        Metric::Instructions => "Instructions are counted by valgrind.",
    }
}

/// Says what `bench --against` has compared, and how to read a change. Returns `None` for any other
/// report.
pub(super) fn comparison_with_revision(report: &Report) -> Option<String> {
    let Details::Bench(details) = &report.details else {
        return None;
    };
    let against = details.against.as_ref()?;
    let revision = text::escape(&against.revision);
    let hash = against.commit.short();
    let compared = if details.commits.is_some() {
        format!("Each commit of {revision} is compared with the commit before it.")
    } else if against.commit.to_string().starts_with(&revision) {
        format!("Compared with commit {hash}.")
    } else {
        format!("Compared with {revision} ({hash}).")
    };
    Some(format!(
        "{compared} The brackets after a change give its interval, and the threshold is {}.",
        against.threshold
    ))
}
