//! The report of `bench`.

mod export;
mod growth;
mod table;

use std::fmt::Write;

pub(crate) use self::growth::Finding;
use super::overview::Standing;
use super::style::Conclusion;
use super::{Record, Reporter, View, text};
use crate::model::Status;
use crate::support::{Diagnostic, os};
use crate::workflows::bench::{Bench, Figures, Name, Trend};

/// The forms of the report.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Human,
    Json,
    Jsonl,
    Csv,
    Markdown,
}

/// The results of `bench`, in words.
pub(crate) struct Timings {
    pub(super) bench: Bench<Record>,
    pub(super) growth: Vec<Finding>,
    status: Status,
}

impl Timings {
    /// Words the results, and warns if they are noisy.
    pub(crate) fn new(bench: &Bench, reporter: &Reporter) -> Self {
        let (status, mut bench) = (bench.status(), bench.map(|result| reporter.record(result)));
        [&mut bench.errors, &mut bench.warnings]
            .into_iter()
            .flatten()
            .for_each(|it| *it = text::tidy(it));
        let is_coarse = bench
            .cases()
            .any(|case| case.result.cpu.is_some_and(|cpu| cpu < 10 * os::CPU_STEP));
        let step = text::time(os::CPU_STEP);
        let coarse = is_coarse.then(|| format!("this system counts CPU time in steps of {step}, so the shorter of these times are rough"));
        if let Some(advice) = coarse.or_else(|| noise_advice(&bench)) {
            reporter.warn(&advice);
            bench.warnings.push(Diagnostic::new(advice));
        }
        let growth = bench
            .growth
            .iter()
            .map(|it| Finding::new(it, &reporter.invocation))
            .collect();
        Self {
            bench,
            growth,
            status,
        }
    }

    fn standings(&self) -> Vec<Standing<'_>> {
        let sections = self.bench.sections.iter();
        sections
            .map(|it| Standing::new(&it.heading, it.cases.iter().map(|case| &case.result)))
            .collect()
    }

    pub(crate) fn print(&self, format: Format, reporter: &Reporter) {
        match format {
            Format::Human => reporter.say(table::body(self, reporter)),
            Format::Json | Format::Jsonl => reporter.json(&export::document(self)),
            Format::Csv if !self.growth.is_empty() => {
                reporter.write(export::growth_csv(&self.growth))
            }
            Format::Csv => reporter.write(export::csv(&self.bench)),
            Format::Markdown => reporter.write(export::markdown(self, reporter.is_brief())),
        }
        reporter.end_warnings();
        reporter.errors(&self.bench.errors);
        if format == Format::Human {
            reporter.say(self.conclusion().line(&self.counts()));
        }
    }

    pub(super) fn conclusion(&self) -> Conclusion {
        Conclusion::new(
            self.status,
            self.bench.interrupted,
            self.bench.cases().map(|it| it.result.verdict),
        )
    }

    /// The counts behind the conclusion.
    pub(super) fn counts(&self) -> String {
        let bench = &self.bench;
        if !self.growth.is_empty() {
            let over = self
                .growth
                .iter()
                .filter(|it| it.share() >= Some(1.0))
                .count();
            let is_large = |it: &&Finding| it.predicted_peak_kib > Some(it.memory_limit_kib);
            let failed = self
                .growth
                .iter()
                .filter(|it| it.growth.status() != Status::Passed);
            let counts = [
                (failed.count(), "failed"),
                (over, "would exceed the time limit"),
                (
                    self.growth.iter().filter(is_large).count(),
                    "would exceed the memory limit",
                ),
            ];
            let counts = counts
                .iter()
                .filter(|it| it.0 > 0)
                .map(|(count, what)| format!("; {count} {what}"));
            return format!(
                "the growth of {}{}",
                text::count(self.growth.len(), "solution"),
                String::from_iter(counts)
            );
        }
        let runs = bench
            .cases()
            .map(|case| case.figures.runs)
            .filter(|&runs| runs > 0);
        let problems = bench
            .sections
            .chunk_by(|a, b| a.heading.problem == b.heading.problem);
        let (cases, problems) = (runs.clone().count(), problems.count());
        let mut line = format!(
            "{} timed in {}",
            text::count(cases, "case"),
            text::count(problems, "problem")
        );
        let _ = match runs.clone().min().zip(runs.max()) {
            Some((least, most)) if least == most => {
                write!(line, ", {} each", text::count(most, "run"))
            }
            Some((least, most)) => write!(line, ", {least} to {most} runs each"),
            None => Ok(()),
        };
        let failed = bench.cases().filter(|case| case.result.failed).count();
        line.extend((failed > 0).then(|| format!("; {failed} failed")));
        line.extend(
            text::counts(&[(bench.errors.len(), "error")])
                .iter()
                .map(|it| format!("; {it}")),
        );
        if let Some(reference) = &bench.baseline {
            use Trend::*;
            let all = [Slower, Unconfirmed, Faster, Same, InputChanged, New]
                .map(|it| (bench.count(it), it));
            let present = all
                .into_iter()
                .filter(|&(count, it)| count > 0 || it == Same);
            let counts =
                Vec::from_iter(present.map(|(count, it)| format!("{count} {}", trend(it))));
            let _ = write!(
                line,
                "; against `{}`: {}",
                reference.name,
                counts.join(", ")
            );
        }
        line
    }
}

impl From<Format> for View {
    fn from(format: Format) -> Self {
        if format == Format::Jsonl {
            Self::Events
        } else {
            Self::Quiet
        }
    }
}

/// Says how many cases went into a baseline, or with `None`, that the timing was interrupted.
pub(crate) fn saved(name: &Name, cases: Option<usize>, reporter: &Reporter) {
    match cases {
        None => reporter.warn(format_args!(
            "baseline `{name}` was not saved: the timing was interrupted"
        )),
        Some(0) => reporter.warn(format_args!(
            "baseline `{name}` was not saved: no case passed"
        )),
        Some(cases) => reporter.note(format_args!(
            "Saved {} in {}",
            text::count(cases, "case"),
            name.file().display()
        )),
    }
}

fn noise_advice(bench: &Bench<Record>) -> Option<String> {
    let noisy = bench.cases().filter(|case| case.figures.noisy);
    let runs = noisy.clone().map(|case| case.figures.runs).min()?;
    let mut cures = vec!["stop other work on this machine"];
    cures.extend((bench.warmup == 0).then_some("warm up with `--warmup 1`"));
    cures.extend((runs < 30).then_some("take more runs with `--runs 50`"));
    let (cases, cures) = (text::count(noisy.count(), "case"), cures.join(", "));
    Some(format!(
        "{cases} had noisy times; {cures}, or go by the minimum, which noise moves least"
    ))
}

fn trend(trend: Trend) -> &'static str {
    match trend {
        Trend::New => "new",
        Trend::InputChanged => "input changed",
        Trend::Same => "same",
        Trend::Faster => "faster",
        Trend::Unconfirmed => "unconfirmed",
        Trend::Slower => "slower",
    }
}

/// `±1.2%`, or nothing.
pub(super) fn spread(figures: &Figures) -> String {
    figures
        .spread
        .map(|spread| format!("±{:.1}%", spread * 100.0))
        .unwrap_or_default()
}

/// `1.52×`, or nothing.
pub(super) fn ratio(figures: &Figures) -> String {
    match figures.ratio {
        Some(ratio) if ratio < 0.1 => format!("{ratio:.4}×"),
        Some(ratio) if ratio < 100.0 => format!("{ratio:.2}×"),
        Some(ratio) => format!("{ratio:.0}×"),
        None => String::new(),
    }
}

/// `+98% slower`, `new`, or nothing.
pub(super) fn change(figures: &Figures) -> String {
    let share = figures
        .change
        .map(|change| format!("{:+}% ", (change * 100.0).round() as i64));
    figures
        .trend
        .map(|it| share.unwrap_or_default() + trend(it))
        .unwrap_or_default()
}
