//! The counts that follow the conclusion on a report's last line.

use std::collections::BTreeMap;

use super::{AuditReport, BenchDetails, Details, GrowthReport, Report};
use crate::model::statistics::Trend;
use crate::model::{SinceEarlier, Status, Verdict};
use crate::render::tables::timings::trend_text;
use crate::render::text;
use crate::workflows::bench::{CommitChange, RevisionComparison};
use crate::workflows::verify::Severity;

/// The trends in the order in which the last line counts them.
const TRENDS: [Trend; 9] = [
    Trend::Slower,
    Trend::Unconfirmed,
    Trend::Faster,
    Trend::Undecided,
    Trend::Same,
    Trend::Failed,
    Trend::NotBuilt,
    Trend::InputChanged,
    Trend::New,
];

impl Report {
    /// Sums the report up in one line, as in `3 AC, 1 WA in 2 problems`.
    pub(in crate::render) fn counts(&self) -> String {
        match &self.details {
            Details::Bench(BenchDetails {
                commits: Some(changes),
                ..
            }) => self.commit_counts(changes),
            Details::Bench(details) if details.growth.is_empty() => self.bench_counts(details),
            Details::Bench(details) => growth_counts(&details.growth),
            Details::Verify(audits) => self.verify_counts(audits),
            Details::Run | Details::Stress(_) | Details::List(_) | Details::History(_) => {
                self.run_counts()
            }
        }
    }

    /// Returns how many cases have each verdict.
    pub(in crate::render) fn verdict_counts(&self) -> BTreeMap<Verdict, usize> {
        let mut counts = BTreeMap::new();
        for case in self.cases() {
            *counts.entry(case.verdict).or_default() += 1;
        }
        counts
    }

    fn run_counts(&self) -> String {
        let reused_count = self.cases().filter(|case| case.cached).count();
        let mut counts = Vec::new();
        for (verdict, count) in self.verdict_counts() {
            if verdict == Verdict::AC && reused_count > 0 {
                counts.push(format!("{count} {verdict} ({reused_count} reused)"));
            } else {
                counts.push(format!("{count} {verdict}"));
            }
        }
        if !self.errors.is_empty() {
            counts.push(text::count(self.errors.len(), "error"));
        }
        if counts.is_empty() {
            counts.push("no cases".into());
        }

        let counts = counts.join(", ");
        if self.solutions.is_empty() && !self.errors.is_empty() {
            return format!("nothing was judged, {counts}");
        }
        let problems = text::count(self.problem_count(), "problem");
        format!("{counts} in {problems}")
    }

    fn bench_counts(&self, details: &BenchDetails) -> String {
        let mut run_counts: Vec<usize> = self.cases().map(|case| case.figures().runs).collect();
        run_counts.retain(|&runs| runs > 0);
        let mut line = format!(
            "{} timed in {}",
            text::count(run_counts.len(), "case"),
            text::count(self.problem_count(), "problem")
        );
        if let (Some(&fewest), Some(&most)) = (run_counts.iter().min(), run_counts.iter().max()) {
            if fewest == most {
                line += &format!(", {} each", text::count(most, "run"));
            } else {
                line += &format!(", {fewest} to {most} runs each");
            }
        }

        let failure_count = self.cases().filter(|case| case.failed).count();
        if failure_count > 0 {
            line += &format!("; {failure_count} failed");
        }
        if !self.errors.is_empty() {
            line += &format!("; {}", text::count(self.errors.len(), "error"));
        }

        let name = match (&details.baseline, &details.against) {
            (Some(baseline), _) => baseline.name.to_string(),
            (None, Some(against)) => revision_name(against),
            (None, None) => return line,
        };
        let changes: Vec<SinceEarlier> = self
            .cases()
            .map(|case| case.figures().since_earlier)
            .collect();
        format!("{line}; against `{name}`: {}", trend_counts(&changes))
    }

    fn commit_counts(&self, changes: &[CommitChange]) -> String {
        let commit_count = changes.chunk_by(|a, b| a.commit == b.commit).count();
        let mut line = "no commit has changed a program".to_owned();
        if commit_count > 0 {
            let changes: Vec<SinceEarlier> =
                changes.iter().map(|change| change.since_parent).collect();
            let commits = text::count(commit_count, "commit");
            line = format!(
                "{}, in the {commits} that changed a program",
                trend_counts(&changes)
            );
        }
        if self.solutions.iter().any(|solution| solution.has_failure()) {
            line += "; a problem does not build today";
        }
        if !self.errors.is_empty() {
            line += &format!("; {}", text::count(self.errors.len(), "error"));
        }
        line
    }

    fn verify_counts(&self, audits: &[AuditReport]) -> String {
        let mut warning_count = 0;
        let mut failure_count = 0;
        for finding in audits.iter().flat_map(|audit| &audit.findings) {
            if finding.severity == Severity::Warning {
                warning_count += 1;
            } else {
                failure_count += 1;
            }
        }

        // A problem with parts has an audit for each part.
        let problem_count = audits.chunk_by(|a, b| a.problem == b.problem).count();
        let mut counts = vec![
            text::count(problem_count, "problem"),
            text::count(self.solutions.len(), "solution"),
        ];
        counts.extend(text::nonzero_counts(&[
            (failure_count, "failure"),
            (self.errors.len(), "error"),
            (warning_count, "warning"),
        ]));
        counts.join(", ")
    }
}

/// Returns the revision as the user named it, but a full hash in its short form.
fn revision_name(against: &RevisionComparison) -> String {
    if against.revision == against.commit.to_string() {
        return against.commit.short();
    }
    text::escape(&against.revision)
}

/// Returns how many of `changes` have each trend, as in `1 slower, 3 same`.
fn trend_counts(changes: &[SinceEarlier]) -> String {
    let mut counts = Vec::new();
    for trend in TRENDS {
        let with_trend = changes
            .iter()
            .filter(|change| change.trend == Some(trend) && !change.identical);
        let count = with_trend.count();
        if count > 0 {
            counts.push(format!("{count} {}", trend_text(trend)));
        }
    }
    let identical_count = changes.iter().filter(|change| change.identical).count();
    if identical_count > 0 {
        counts.push(format!("{identical_count} identical"));
    }
    if counts.is_empty() {
        return "nothing compared".into();
    }
    counts.join(", ")
}

fn growth_counts(solutions: &[GrowthReport]) -> String {
    let mut failed = 0;
    let mut too_slow = 0;
    let mut too_large = 0;
    for solution in solutions {
        if solution.growth.status() != Status::Passed {
            failed += 1;
        }
        // `None` is less than any `Some`, so a solution without a figure is not counted.
        if solution.share_of_time_limit() >= Some(1.0) {
            too_slow += 1;
        }
        if solution.predicted_peak_kib > Some(solution.memory_limit_kib) {
            too_large += 1;
        }
    }

    let mut line = format!("the growth of {}", text::count(solutions.len(), "solution"));
    for (count, predicate) in [
        (failed, "failed"),
        (too_slow, "would exceed the time limit"),
        (too_large, "would exceed the memory limit"),
    ] {
        if count > 0 {
            line += &format!("; {count} {predicate}");
        }
    }
    line
}
