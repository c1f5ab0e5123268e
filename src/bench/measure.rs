//! Runs every solution on every case, one at a time and round by round, so that whatever slows the
//! machine for a while slows them all alike.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use super::model::{Reference, Section, TimedCase};
use super::stats::{self, Summary};
use super::{Baseline, Bench, Figures, Machine, Threshold, Trend};
use crate::archive::content::Cleaned;
use crate::archive::problem::Case;
use crate::execute::Worker;
use crate::fault::Fault;
use crate::files::Digest;
use crate::judge::Outcome;
use crate::pipeline::{Pipeline, Prepared, RunOptions, Subject};
use crate::plugin::verdict::Verdict;
use crate::report::{Console, Usage};
use crate::text;

/// Without `--runs`: this many rounds at least, and more while the time lasts.
const MIN_ROUNDS: usize = 10;
const MAX_ROUNDS: usize = 1000;
const SPAN: Duration = Duration::from_secs(1);
/// A baseline is worth longer, to catch the machine at a quiet moment.
const SAVING_SPAN: Duration = Duration::from_secs(3);

/// A case that looks slower gets at least this many further runs, over at least this time.
const RECHECK_ROUNDS: usize = 20;
const RECHECK_SPAN: Duration = Duration::from_secs(4);
/// Work on the same physical core can add this share to CPU time, so a slowdown that is no larger
/// has to last longer.
const CONTENTION: f64 = 0.7;
const PATIENT_SPAN: Duration = Duration::from_secs(15);

/// How to measure.
pub(crate) struct Options<'a> {
    pub runs: Option<NonZeroUsize>,
    pub warmup: usize,
    pub baseline: Option<&'a Baseline>,
    pub threshold: Threshold,
    /// Whether the times are to become a baseline.
    pub saving: bool,
    pub run: RunOptions,
}

impl Options<'_> {
    fn wants_more(&self, rounds: usize, elapsed: Duration) -> bool {
        let span = if self.saving { SAVING_SPAN } else { SPAN };
        match self.runs {
            Some(runs) => rounds < runs.get(),
            None => rounds < MIN_ROUNDS || (rounds < MAX_ROUNDS && elapsed < span),
        }
    }
}

/// The runs of one solution on one case.
struct Series<'a> {
    subject: &'a Subject,
    chosen: usize,
    case: &'a Case,
    input: Option<Digest>,
    /// The baseline's runs, or why there are none; `None` without a baseline.
    before: Option<Result<Summary, Trend>>,
    last: Option<Outcome>,
    usages: Vec<Usage>,
}

impl Series<'_> {
    /// False once a run has failed: it then has no time, and is not run again.
    fn is_sound(&self) -> bool {
        self.last.as_ref().is_none_or(|last| matches!(last.verdict, Verdict::AC | Verdict::RAN))
    }

    /// Runs and judges it once, and returns what that took if it counts.
    fn run(&mut self, pipeline: &Pipeline<'_>, worker: &Worker) -> Option<Usage> {
        if !self.is_sound() || pipeline.cancel.is_set() {
            return None;
        }
        let mut outcome = pipeline.outcome(worker, self.subject, self.chosen, self.case);
        if pipeline.cancel.is_set() {
            return None;
        }
        let passed_before = self.last.is_some();
        if passed_before && !matches!(outcome.verdict, Verdict::AC | Verdict::RAN) {
            outcome.message += "\nhint: an earlier run of this case passed";
        }
        self.last.insert(outcome).usage
    }

    fn time(&mut self, pipeline: &Pipeline<'_>, worker: &Worker) {
        let usage = self.run(pipeline, worker);
        self.usages.extend(usage);
        if !self.is_sound() {
            self.usages.clear();
        }
    }

    fn samples(&self) -> Vec<Duration> {
        self.usages.iter().map(|usage| usage.cpu).collect()
    }

    fn looks_slower(&self, threshold: Threshold) -> bool {
        let Some(Ok(before)) = self.before else { return false };
        Summary::of(&self.samples())
            .is_some_and(|now| now.trend(before, threshold) == Trend::Slower)
    }

    /// For how long it must look slower to be believed.
    fn patience(&self) -> Duration {
        match (self.usages.iter().map(|usage| usage.cpu).min(), self.before) {
            (Some(min), Some(Ok(before))) if min > before.min.mul_f64(1.0 + CONTENTION) => {
                RECHECK_SPAN
            }
            _ => PATIENT_SPAN,
        }
    }

    /// Of the input as solutions get it, so that a checkout's line endings do not count.
    fn digest(&self, pipeline: &Pipeline<'_>, worker: &Worker) -> Option<Digest> {
        let (input, _) = self.subject.judge(pipeline).ok()?.open(worker, self.case).ok()?;
        let input = Cleaned::new(input, self.case.settings.rule.raw_files).ok()?;
        Digest::of_reader(input.text.reader()).ok()
    }

    fn finish(self, options: &Options<'_>, settled: bool) -> TimedCase {
        let (samples, sound) = (self.samples(), self.is_sound());
        let summary = Summary::of(&samples);
        let mut outcome = (self.last)
            .filter(|_| !sound || summary.is_some())
            .unwrap_or_else(|| Outcome::new(Verdict::SKIP, "interrupted"));
        outcome.usage = summary.map(|summary| Usage {
            cpu: summary.median,
            wall: stats::median(self.usages.iter().map(|it| it.wall).collect()).unwrap_or_default(),
            peak: self.usages.iter().map(|usage| usage.peak).max().unwrap_or_default(),
            killed: false,
        });
        let result = self.subject.result(self.chosen, self.case, outcome, &options.run);
        let mut figures = summary.map(Figures::of).unwrap_or_default();
        figures.limit_share = result.share_of_limit();
        match self.before.filter(|_| summary.is_some()) {
            Some(Ok(before)) => figures.compare(before, options.threshold),
            Some(Err(reason)) => figures.trend = Some(reason),
            None => {}
        }
        if figures.trend == Some(Trend::Slower) && !settled {
            figures.trend = Some(Trend::Unconfirmed);
        }
        TimedCase { result, figures, samples, input: self.input }
    }
}

/// Times all that was prepared. After an interruption, it returns what there is.
pub(crate) fn measure(
    pipeline: &Pipeline<'_>,
    prepared: &Prepared,
    options: &Options<'_>,
    console: &mut Console,
) -> Bench {
    let (worker, machine) = (pipeline.worker(), Machine::this());
    let mut all = lay_out(prepared);
    if options.saving || options.baseline.is_some() {
        for series in all.iter_mut().take_while(|_| !pipeline.cancel.is_set()) {
            series.input = series.digest(pipeline, &worker);
        }
    }
    let mut warnings = Vec::new();
    if let Some(baseline) = options.baseline {
        warnings.extend(look_up(&mut all, baseline, &machine, &pipeline.builder.archive.root));
    }
    take_rounds(&mut all, pipeline, &worker, options, console);
    recheck(&mut all, pipeline, &worker, options.threshold, console);

    let interrupted = pipeline.cancel.is_set();
    let mut cases = all.into_iter().map(|series| series.finish(options, !interrupted));
    let mut sections = Vec::<Section>::new();
    for subject in &prepared.subjects {
        let first = sections.len();
        for chosen in 0..subject.chosen.len() {
            let own = cases.by_ref().take(subject.problem.cases.len()).collect();
            sections.push(Section::new(subject.heading(chosen), own, sections.get(first)));
        }
    }
    let mut bench = Bench {
        machine,
        baseline: (options.baseline)
            .map(|it| Reference { name: it.name.clone(), threshold: options.threshold }),
        interrupted,
        sections,
        errors: prepared.errors.clone(),
        warnings: prepared.warnings.clone(),
    };
    warnings.extend(noise_advice(&bench, options));
    warnings.iter().for_each(|warning| console.warn(warning));
    bench.warnings.extend(warnings);
    bench
}

/// Each solution's cases in turn, as reports have them.
fn lay_out(prepared: &Prepared) -> Vec<Series<'_>> {
    let mut all = Vec::new();
    for subject in &prepared.subjects {
        for chosen in 0..subject.chosen.len() {
            all.extend(subject.problem.cases.iter().map(|case| {
                let (input, before, last, usages) = Default::default();
                Series { subject, chosen, case, input, before, last, usages }
            }));
        }
    }
    all
}

/// Finds each series in the baseline, and warns if the comparison means little.
fn look_up(
    all: &mut [Series<'_>],
    baseline: &Baseline,
    machine: &Machine,
    root: &Path,
) -> Option<Fault> {
    let mut other_machine = None;
    for series in all.iter_mut() {
        let (problem, solution) =
            (&series.subject.problem, &series.subject.chosen[series.chosen].0);
        series.before = Some(
            match baseline.entry(
                &problem.id,
                &super::baseline::solution_key(root, solution),
                &series.case.name,
            ) {
                None => Err(Trend::New),
                Some(entry) if Some(entry.input) != series.input => Err(Trend::InputChanged),
                Some(entry) => {
                    other_machine =
                        other_machine.or(entry.machine.as_ref().filter(|it| *it != machine));
                    entry.summary().ok_or(Trend::New)
                }
            },
        );
    }
    let name = &baseline.name;
    let nothing = all.iter().any(|series| series.input.is_some())
        && !all.iter().any(|series| matches!(series.before, Some(Ok(_))));
    let trouble = match other_machine {
        Some(other) => format!("is from another machine ({other}) than this ({machine})"),
        None if nothing => "has none of these cases as they are now, so nothing is compared".into(),
        None => return None,
    };
    Some(Fault::new(format!("baseline `{name}` {trouble}; renew it with `--save-baseline {name}`")))
}

fn take_rounds(
    all: &mut [Series<'_>],
    pipeline: &Pipeline<'_>,
    worker: &Worker,
    options: &Options<'_>,
    console: &mut Console,
) {
    let total = all.len();
    let goes_on =
        |all: &[Series<'_>]| !pipeline.cancel.is_set() && all.iter().any(Series::is_sound);
    let mut rounds = 0;
    while rounds < options.warmup && goes_on(all) {
        rounds += 1;
        for (done, series) in all.iter_mut().enumerate() {
            console.progress("Warming up", done, total);
            series.run(pipeline, worker);
        }
    }
    let (start, mut rounds) = (Instant::now(), 0);
    while options.wants_more(rounds, start.elapsed()) && goes_on(all) {
        rounds += 1;
        let doing = format!("Timing, round {rounds}");
        for (done, series) in all.iter_mut().enumerate() {
            console.progress(&doing, done, total);
            series.time(pipeline, worker);
        }
    }
}

/// Measures again whatever looks slower, until a run clears it or a busy spell would have passed.
fn recheck(
    all: &mut [Series<'_>],
    pipeline: &Pipeline<'_>,
    worker: &Worker,
    threshold: Threshold,
    console: &mut Console,
) {
    const BURST: usize = 5;
    let mut suspects: Vec<&mut Series<'_>> = all.iter_mut().collect();
    let (start, mut rounds) = (Instant::now(), 0);
    while !pipeline.cancel.is_set() {
        suspects.retain(|series| series.looks_slower(threshold));
        let Some(span) = suspects.iter().map(|series| series.patience()).max() else { break };
        if rounds >= RECHECK_ROUNDS && start.elapsed() >= span {
            break;
        }
        console.status(|| format!("Measuring {} again", text::count(suspects.len(), "slow case")));
        // A pause keeps the samples few, and lets the scheduler choose a core afresh.
        std::thread::sleep(Duration::from_millis(50));
        for _ in 0..BURST {
            suspects.iter_mut().for_each(|series| series.time(pipeline, worker));
        }
        rounds += BURST;
    }
}

/// What to do about noisy cases, given what the flags already do.
fn noise_advice(bench: &Bench, options: &Options<'_>) -> Option<Fault> {
    let noisy = bench.cases().filter(|case| case.figures.noisy);
    let runs = noisy.clone().map(|case| case.figures.runs).min()?;
    let mut cures = vec!["stop other work on this machine".to_owned()];
    cures.extend((options.warmup == 0).then(|| "warm up with `--warmup 1`".into()));
    cures.extend((runs < 30).then(|| "take more runs with `--runs 50`".into()));
    Some(Fault::new(format!(
        "{} had noisy times; {}, or go by the minimum, which noise moves least",
        text::count(noisy.count(), "case"),
        cures.join(", ")
    )))
}
