//! What a page shows, whichever command it is from.

use std::collections::BTreeMap;

use crate::model::{Heading, Verdict};
use crate::render::bench::{Finding, Timings};
use crate::render::overview::Standing;
use crate::render::record::{Document, Record};
use crate::render::style::Conclusion;
use crate::render::text;
use crate::support::Diagnostic;
use crate::workflows::bench::{Figures, Trend};

/// A view of a report.
pub(crate) struct Page<'a> {
    pub(super) is_bench: bool,
    /// How it ended, and the counts behind that.
    pub(super) conclusion: Conclusion,
    pub(super) counts: String,
    pub(super) fact: Option<String>,
    pub(super) parts: Vec<Solved<'a>>,
    pub(super) growth: &'a [Finding],
    pub(super) errors: &'a [Diagnostic],
    pub(super) warnings: &'a [Diagnostic],
}

/// One solution of one problem.
pub(super) struct Solved<'a> {
    /// Its place in the page, for links.
    pub number: usize,
    pub heading: &'a Heading,
    pub standing: Standing<'a>,
    pub total: Option<&'a Figures>,
    pub rows: Vec<Row<'a>>,
}

/// One case. Only those of `bench` have figures.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub result: &'a Record,
    pub figures: Option<&'a Figures>,
}

impl<'a> Page<'a> {
    /// The page of `run` or `merge`.
    pub(crate) fn of_run(report: &'a Document) -> Self {
        let part = |(number, (heading, results)): (usize, (_, &'a [Record]))| {
            let rows = results
                .iter()
                .map(|result| Row {
                    result,
                    figures: None,
                })
                .collect();
            Solved::new(number, heading, None, rows)
        };
        let passed = report
            .cases
            .iter()
            .filter(|it| it.verdict == Verdict::AC)
            .count();
        Self {
            is_bench: false,
            conclusion: report.conclusion(),
            counts: format!(
                "{passed} of {} passed in {}",
                text::count(report.cases.len(), "case"),
                text::count(report.problem_count(), "problem")
            ),
            fact: report.shard.map(|shard| format!("Shard {shard}")),
            parts: report.sections().enumerate().map(part).collect(),
            growth: &[],
            errors: &report.errors,
            warnings: &report.warnings,
        }
    }

    /// The page of `bench`.
    pub(crate) fn of_bench(timings: &'a Timings) -> Self {
        let bench = &timings.bench;
        let parts = bench.sections.iter().enumerate().map(|(number, section)| {
            let rows = section.cases.iter().map(|case| Row {
                result: &case.result,
                figures: Some(&case.figures),
            });
            Solved::new(
                number,
                &section.heading,
                Some(&section.total),
                rows.collect(),
            )
        });
        let threshold = bench.baseline.as_ref().map(|it| {
            format!(
                " A change counts once it is beyond both the noise and {}.",
                it.threshold
            )
        });
        Self {
            is_bench: true,
            conclusion: timings.conclusion(),
            counts: timings.counts().replace('`', ""),
            fact: Some(format!(
                "{} CPU times on {}.{}",
                if timings.growth.is_empty() {
                    "Median"
                } else {
                    "Least"
                },
                bench.machine,
                threshold.unwrap_or_default()
            )),
            parts: parts.collect(),
            growth: &timings.growth,
            errors: &bench.errors,
            warnings: &bench.warnings,
        }
    }

    /// Each problem's solutions.
    pub(super) fn problems(&self) -> impl Iterator<Item = &[Solved<'a>]> {
        self.parts.chunk_by(|a, b| a.heading.is_beside(b.heading))
    }

    fn rows(&self) -> impl Iterator<Item = Row<'a>> {
        self.parts.iter().flat_map(|part| part.rows.iter().copied())
    }

    pub(super) fn verdicts(&self) -> BTreeMap<Verdict, usize> {
        let mut counts = BTreeMap::new();
        self.rows()
            .for_each(|row| *counts.entry(row.result.verdict).or_default() += 1);
        counts
    }
}

impl<'a> Solved<'a> {
    fn new(
        number: usize,
        heading: &'a Heading,
        total: Option<&'a Figures>,
        rows: Vec<Row<'a>>,
    ) -> Self {
        let standing = Standing::new(heading, rows.iter().map(|row| row.result));
        Self {
            number,
            heading,
            standing,
            total,
            rows,
        }
    }
}

impl Row<'_> {
    pub(super) fn is_slower(self) -> bool {
        self.figures
            .is_some_and(|figures| figures.trend == Some(Trend::Slower))
    }

    pub(super) fn needs_attention(self) -> bool {
        self.result.failed || self.is_slower()
    }
}
