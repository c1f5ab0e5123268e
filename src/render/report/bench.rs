//! The report of `bench`.

use std::time::Duration;

use super::{Details, GrowthReport, Report, SolutionReport};
use crate::model::statistics::Trend;
use crate::model::{CaseReport, Figures, Hint, Machine, Metric};
use crate::render::{Reporter, text, words};
use crate::support::{Diagnostic, os};
use crate::workflows::bench::{
    BaselineComparison, BaselineName, BenchResults, CommitChange, RevisionComparison,
};

/// A time of fewer steps of the CPU clock than this is rough.
const MIN_CLOCK_STEPS: u32 = 10;

/// With fewer runs than this, more runs help against noise.
const ENOUGH_RUNS: usize = 30;

/// In a run that is shorter than this, starting the process is a large part of the time.
const MOSTLY_PROCESS_BELOW: Duration = Duration::from_millis(1);

/// What `bench` reports beside the times of the cases.
pub(crate) struct BenchDetails {
    pub machine: Machine,
    pub metric: Metric,
    /// The revision, or the range of commits, that the times were compared with.
    pub against: Option<RevisionComparison>,
    /// With a range of commits, this takes the place of the report's solutions.
    pub commits: Option<Vec<CommitChange>>,
    /// The baseline that the times were compared with.
    pub baseline: Option<BaselineComparison>,
    /// With `--growth`, this takes the place of the report's solutions.
    pub growth: Vec<GrowthReport>,
}

impl Report {
    /// Puts the results of `bench` into words, and warns if the times are rough or noisy.
    pub(crate) fn of_bench(results: &BenchResults, reporter: &Reporter) -> Self {
        let mut solutions = Vec::new();
        for section in &results.sections {
            let mut cases = Vec::new();
            for case in &section.cases {
                cases.push(CaseReport {
                    timing: Some(case.timing.clone()),
                    ..reporter.wording.case(&case.result)
                });
            }
            solutions.push(SolutionReport {
                heading: section.heading.clone(),
                timing: Some(section.timing),
                cases,
            });
        }

        let growth = results
            .growth
            .iter()
            .map(|growth| GrowthReport::new(growth, reporter.invocation()))
            .collect();
        let mut report = Self {
            status: results.status(),
            shard: None,
            interrupted: results.interrupted,
            sandbox: results.sandbox.clone(),
            origins: vec![results.origin.clone()],
            solutions,
            errors: results
                .errors
                .iter()
                .map(text::diagnostic_for_report)
                .collect(),
            warnings: results
                .warnings
                .iter()
                .map(text::diagnostic_for_report)
                .collect(),
            details: Details::Bench(BenchDetails {
                machine: results.origin.machine.clone(),
                metric: results.metric,
                against: results.against.clone(),
                commits: results.commits.clone(),
                baseline: results.baseline.clone(),
                growth,
            }),
            scores_against: None,
        };

        if results.metric == Metric::Calls {
            warn_of_cached_results(results, reporter);
        }
        if let Some(advice) = advice_on_doubts(&report, results) {
            reporter.warn(&advice);
            report.warnings.push(Diagnostic::new(advice));
        }
        if is_mostly_process(results) {
            reporter.note(
                "note: these times are mostly the cost of starting a process; \
                 `--micro` times the solution alone",
            );
        }
        report
    }

    /// Returns what `bench --growth` found for each solution. The list is empty for any other
    /// report.
    pub(in crate::render) fn growth(&self) -> &[GrowthReport] {
        match &self.details {
            Details::Bench(details) => &details.growth,
            _ => &[],
        }
    }

    /// Returns what the figures measure. Outside `bench` that is CPU time.
    pub(in crate::render) fn metric(&self) -> Metric {
        match &self.details {
            Details::Bench(details) => details.metric,
            _ => Metric::Cpu,
        }
    }

    /// Returns the changes that `bench --against A..B` has found. Any other report has `None`.
    pub(in crate::render) fn commits(&self) -> Option<&[CommitChange]> {
        match &self.details {
            Details::Bench(details) => details.commits.as_deref(),
            _ => None,
        }
    }

    /// Returns how many cases have this trend since the baseline or the revision.
    pub(in crate::render) fn count_with_trend(&self, trend: Trend) -> usize {
        self.cases()
            .filter(|case| case.figures().trend() == Some(trend))
            .count()
    }
}

impl SolutionReport {
    /// Returns the statistics of all the solution's cases together. Outside `bench` they are empty.
    pub(in crate::render) fn total_figures(&self) -> Figures {
        self.timing.map(|timing| timing.total).unwrap_or_default()
    }
}

impl CaseReport {
    /// Returns the statistics of the case's runs. Outside `bench` they are empty.
    pub(in crate::render) fn figures(&self) -> Figures {
        match &self.timing {
            Some(timing) => timing.figures,
            None => Figures::default(),
        }
    }
}

/// Warns once of each solution whose repeated calls may leave out work that a first call does.
fn warn_of_cached_results(results: &BenchResults, reporter: &Reporter) {
    for section in &results.sections {
        let mut hints = section
            .cases
            .iter()
            .flat_map(|case| &case.result.outcome.hints);
        if let Some(hint) = hints.find(|hint| matches!(hint, Hint::QuickerWhenRepeated { .. })) {
            let heading = &section.heading;
            reporter.warn(format_args!(
                "{}{}: {}",
                heading.problem,
                text::solution_suffix(&heading.solution),
                words::describe_hint(hint)
            ));
        }
    }
}

/// Returns the one warning that best explains why some figures are uncertain, if any are.
fn advice_on_doubts(report: &Report, results: &BenchResults) -> Option<String> {
    let mut commits = results.commits.iter().flatten();
    if commits.any(|commit| commit.since_parent.trend == Some(Trend::Undecided)) {
        return Some(
            "some changes are undecided; a larger `--budget` narrows their intervals".into(),
        );
    }
    let undecided_count = report.count_with_trend(Trend::Undecided);
    if undecided_count > 0 {
        let cases = text::count(undecided_count, "case");
        return Some(format!(
            "undecided: {cases}; {}",
            why_undecided(report, results)
        ));
    }
    // Noise in the times affects neither a count of instructions nor the interval of a change.
    if results.metric == Metric::Instructions || results.against.is_some() {
        return None;
    }
    if results.metric == Metric::Cpu
        && let Some(advice) = coarse_clock_advice(report)
    {
        return Some(advice);
    }
    noise_advice(report, results.warmup)
}

fn why_undecided(report: &Report, results: &BenchResults) -> &'static str {
    let mut undecided = report
        .cases()
        .filter(|case| case.figures().trend() == Some(Trend::Undecided));
    if results.metric == Metric::Instructions {
        "the count varies from run to run, or the case is too small for the threshold"
    } else if results.baseline.is_some() {
        "the machine was busy or noisy, which could explain the change from the baseline; \
         `--against REV` times both versions in pairs, and works on a busy machine"
    } else if results.metric == Metric::Cpu
        && undecided.all(|case| case.cpu < Some(MOSTLY_PROCESS_BELOW))
    {
        "a run of under 1 ms is too short to tell; use a larger case, `--micro` or `--instructions`"
    } else {
        "the interval reaches both sides of the threshold; a larger `--budget` narrows it"
    }
}

/// Returns whether `--micro` could time most of the solutions, and would show much more.
fn is_mostly_process(results: &BenchResults) -> bool {
    if results.metric != Metric::Cpu {
        return false;
    }
    let mut timed_count = 0;
    let mut quick_count = 0;
    for section in &results.sections {
        let medians = section
            .cases
            .iter()
            .filter_map(|case| case.timing.figures.median);
        if let Some(slowest) = medians.max() {
            timed_count += 1;
            if section.suits_micro && slowest < MOSTLY_PROCESS_BELOW {
                quick_count += 1;
            }
        }
    }
    2 * quick_count > timed_count
}

/// Returns a warning if some time is so short that the steps of the CPU clock distort it.
fn coarse_clock_advice(report: &Report) -> Option<String> {
    let shortest = report.cases().filter_map(|case| case.cpu).min()?;
    if shortest >= MIN_CLOCK_STEPS * os::CPU_STEP {
        return None;
    }
    let step = text::time(os::CPU_STEP);
    Some(format!(
        "this system counts CPU time in steps of {step}, so the shorter times are not precise"
    ))
}

/// Returns a warning that says how many cases had noisy times, and what the user can still try
/// against the noise. Returns `None` if no case was noisy.
fn noise_advice(report: &Report, warmup_runs: usize) -> Option<String> {
    let mut noisy: Vec<Figures> = report.cases().map(CaseReport::figures).collect();
    noisy.retain(|figures| figures.noisy);
    let fewest_runs = noisy.iter().map(|figures| figures.runs).min()?;

    let mut advice = vec!["stop other work on this machine"];
    if warmup_runs == 0 {
        advice.push("warm up with `--warmup 1`");
    }
    if fewest_runs < ENOUGH_RUNS {
        advice.push("measure more runs with `--runs 50`");
    }
    Some(format!(
        "{} had noisy times; {}, or use the minimum, which noise affects least",
        text::count(noisy.len(), "case"),
        advice.join(", ")
    ))
}

/// Tells the user how many cases were saved in the baseline `name`, or warns that it was not saved.
/// `case_count` is `None` if the timing was interrupted.
pub(crate) fn announce_saved_baseline(
    name: &BaselineName,
    case_count: Option<usize>,
    reporter: &Reporter,
) {
    match case_count {
        None => reporter.warn(format_args!(
            "baseline `{name}` was not saved: the timing was interrupted"
        )),
        Some(0) => reporter.warn(format_args!(
            "baseline `{name}` was not saved: no case passed"
        )),
        Some(count) => reporter.note(format_args!(
            "Saved {} in {}",
            text::count(count, "case"),
            name.file().display()
        )),
    }
}
