//! What a page shows, whichever command it is from.

use std::collections::BTreeMap;

use crate::bench::{Bench, Figures, Trend, table};
use crate::build::MAIN;
use crate::fault::Fault;
use crate::plugin::verdict::Verdict;
use crate::report::{CaseResult, Heading, Report, Status};
use crate::text;

/// A view of a report. Its text is not yet escaped.
pub(crate) struct Page<'a> {
    pub(super) command: &'static str,
    /// How it ended, and the counts behind that.
    pub(super) word: &'static str,
    pub(super) counts: String,
    pub(super) facts: Vec<String>,
    pub(super) parts: Vec<Part<'a>>,
    pub(super) errors: &'a [Fault],
    pub(super) warnings: &'a [Fault],
}

/// One solution of one problem.
pub(super) struct Part<'a> {
    /// Its place in the page, for links.
    pub number: usize,
    pub heading: &'a Heading,
    pub total: Option<&'a Figures>,
    pub rows: Vec<Row<'a>>,
}

/// One case. Only those of `bench` have figures.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub result: &'a CaseResult,
    pub figures: Option<&'a Figures>,
}

impl<'a> Page<'a> {
    /// The page of `run` or `merge`.
    pub(crate) fn of_run(report: &'a Report) -> Self {
        let part = |(number, (heading, results)): (usize, (_, &'a [CaseResult]))| {
            let rows = results.iter().map(|result| Row { result, figures: None }).collect();
            Part { number, heading, total: None, rows }
        };
        let passed = report.cases.iter().filter(|it| it.verdict == Verdict::AC).count();
        let problems = report.problems.chunk_by(|a, b| a.problem == b.problem).count();
        Self {
            command: "run",
            word: match report.status() {
                _ if report.interrupted => "Interrupted",
                Status::Passed if passed == report.cases.len() && passed > 0 => "Passed",
                Status::Passed => "Finished",
                _ => "Failed",
            },
            counts: format!(
                "{passed} of {} passed in {}",
                text::count(report.cases.len(), "case"),
                text::count(problems, "problem")
            ),
            facts: report.shard.iter().map(|shard| format!("Shard {shard}")).collect(),
            parts: report.sections().enumerate().map(part).collect(),
            errors: &report.errors,
            warnings: &report.warnings,
        }
    }

    /// The page of `bench`.
    pub(crate) fn of_bench(bench: &'a Bench) -> Self {
        let parts = bench.sections.iter().enumerate().map(|(number, section)| Part {
            number,
            heading: &section.heading,
            total: Some(&section.total),
            rows: (section.cases.iter())
                .map(|case| Row { result: &case.result, figures: Some(&case.figures) })
                .collect(),
        });
        let (word, counts) = table::conclusion(bench);
        let mut facts = vec![format!("Median CPU times on {}.", bench.machine)];
        facts.extend(bench.baseline.iter().map(|it| {
            format!("A change counts once it is beyond both the noise and {}.", it.threshold)
        }));
        Self {
            command: "bench",
            word,
            counts: counts.replace('`', ""),
            facts: vec![facts.join(" ")],
            parts: parts.collect(),
            errors: &bench.errors,
            warnings: &bench.warnings,
        }
    }

    /// Each problem's solutions.
    pub(super) fn problems(&self) -> impl Iterator<Item = &[Part<'a>]> {
        self.parts.chunk_by(|a, b| a.heading.problem == b.heading.problem)
    }

    fn rows(&self) -> impl Iterator<Item = Row<'a>> {
        self.parts.iter().flat_map(|part| part.rows.iter().copied())
    }

    pub(super) fn verdicts(&self) -> BTreeMap<Verdict, usize> {
        let mut counts = BTreeMap::new();
        self.rows().for_each(|row| *counts.entry(row.result.verdict).or_default() += 1);
        counts
    }
}

impl Part<'_> {
    /// The problem, and the solution unless it is the main one.
    pub(super) fn name(&self) -> String {
        match self.heading.solution.as_str() {
            MAIN => self.heading.problem.clone(),
            other => format!("{} ({other})", self.heading.problem),
        }
    }

    /// That of the first case among the gravest.
    pub(super) fn verdict(&self) -> Verdict {
        let verdicts = self.rows.iter().rev().map(|row| row.result.verdict);
        verdicts.max_by_key(|&verdict| gravity(verdict)).unwrap_or(Verdict::SKIP)
    }
}

impl Row<'_> {
    pub(super) fn is_slower(self) -> bool {
        self.figures.is_some_and(|figures| figures.trend == Some(Trend::Slower))
    }

    pub(super) fn needs_attention(self) -> bool {
        self.result.failed || self.is_slower()
    }

    pub(super) fn memory_share(self) -> Option<f64> {
        Some(self.result.peak_kib? as f64 / self.result.memory_limit_kib as f64)
    }
}

/// Which verdict speaks for several.
pub(super) fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::AC => 0,
        Verdict::RAN | Verdict::SKIP => 1,
        Verdict::JE => 3,
        _ => 2,
    }
}
