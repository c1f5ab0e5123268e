//! The report of `bench` as JSON, CSV and Markdown.

use std::fmt::Write;
use std::time::Duration;

use serde::Serialize;

use super::{Finding, Timings, table};
use crate::model::{FORMAT, Protection, Verdict};
use crate::render::markdown::{self, literal};
use crate::render::{Record, overview, text};
use crate::support::Diagnostic;
use crate::workflows::bench::{Bench, Figures, Machine, Reference, Section, TimedCase};

/// The JSON document, laid out like that of `run`.
pub(super) fn document(Timings { bench, growth, .. }: &Timings) -> impl Serialize {
    #[derive(Serialize)]
    struct Document<'a> {
        format: u32,
        kind: &'static str,
        machine: &'a Machine,
        baseline: &'a Option<Reference>,
        interrupted: bool,
        sandbox: &'a [Protection],
        problems: &'a [Section<Record>],
        cases: Vec<&'a TimedCase<Record>>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        growth: &'a [Finding],
        errors: &'a [Diagnostic],
        warnings: &'a [Diagnostic],
    }
    Document {
        format: FORMAT,
        kind: "bench",
        machine: &bench.machine,
        baseline: &bench.baseline,
        interrupted: bench.interrupted,
        sandbox: &bench.sandbox,
        problems: &bench.sections,
        cases: bench.cases().collect(),
        growth,
        errors: &bench.errors,
        warnings: &bench.warnings,
    }
}

/// A row for each case, quoted as RFC 4180 has it. What was not measured is empty.
pub(super) fn csv(bench: &Bench<Record>) -> String {
    let mut out = String::from(
        "problem,solution,case,verdict,runs,median_ms,min_ms,spread,noisy,peak_kib,\
         limit_share,ratio,input_bytes,baseline_median_ms,change,trend,message,score\n",
    );
    let number = |value: Option<f64>| value.map(|it| format!("{it:.6}")).unwrap_or_default();
    let whole = |value: Option<u64>| value.map(|it| it.to_string()).unwrap_or_default();
    let millis = |time: Option<Duration>| {
        time.map(|it| format!("{:.3}", it.as_micros() as f64 / 1e3))
            .unwrap_or_default()
    };
    for TimedCase {
        result, figures, ..
    } in bench.cases()
    {
        let fields = [
            quote(&result.id.problem),
            quote(&result.id.solution),
            quote(&result.id.case),
            result.verdict.to_string(),
            figures.runs.to_string(),
            millis(figures.median),
            millis(figures.min),
            number(figures.spread),
            figures.noisy.to_string(),
            whole(result.peak_kib),
            number(figures.limit_share),
            number(figures.ratio),
            whole(result.input_bytes),
            millis(figures.baseline_median),
            number(figures.change),
            figures
                .trend
                .map(|it| super::trend(it).replace(' ', "_"))
                .unwrap_or_default(),
            quote(result.summary()),
            result.score.map(|it| it.to_string()).unwrap_or_default(),
        ];
        out += &(fields.join(",") + "\n");
    }
    out
}

/// A spreadsheet would take some fields for formulas. An apostrophe keeps them text.
fn quote(field: &str) -> String {
    let is_formula =
        field.starts_with(['\t', '\r']) || field.trim_start().starts_with(['=', '+', '-', '@']);
    let field = &format!("{}{field}", if is_formula { "'" } else { "" });
    match field.contains([',', '"', '\n', '\r']) || field.trim() != field {
        true => format!("\"{}\"", field.replace('"', "\"\"")),
        false => field.into(),
    }
}

/// A row for each size of `--growth`.
pub(super) fn growth_csv(all: &[Finding]) -> String {
    let mut out = String::from("problem,solution,size,input_bytes,cpu_ms,peak_kib\n");
    for Finding {
        problem,
        solution,
        growth,
        ..
    } in all
    {
        for point in &growth.points {
            let (names, cpu) = (
                [problem, solution].map(|it| quote(it)).join(","),
                point.cpu.as_secs_f64() * 1e3,
            );
            let peak = point
                .peak
                .map(|peak| (peak >> 10).to_string())
                .unwrap_or_default();
            let _ = writeln!(
                out,
                "{names},{},{},{cpu:.3},{peak}",
                point.size, point.input_bytes
            );
        }
    }
    out
}

/// The problems if there are several, the cases unless there are many, what has changed, and the conclusion.
pub(super) fn markdown(timings: &Timings, is_brief: bool) -> String {
    let (bench, standings) = (&timings.bench, timings.standings());
    let finding = |it: &Finding| {
        let cells = [
            text::escape(&it.problem),
            text::escape(&it.solution),
            it.message.replace('\n', ". "),
        ];
        cells.map(|cell| literal(&cell)).into()
    };
    let changes = table::changes(bench)
        .into_iter()
        .map(|row| row.map(|cell| literal(&cell)).into());
    let has_several = overview::has_several(&standings);
    let tables = [
        markdown::table(
            &["problem", "solution", "growth"],
            &Vec::from_iter(timings.growth.iter().map(finding)),
            0..0,
        ),
        if has_several {
            overview::markdown(standings)
        } else {
            String::new()
        },
        if is_brief || !timings.growth.is_empty() {
            String::new()
        } else {
            cases(bench)
        },
        markdown::table(
            &table::CHANGES,
            &Vec::from_iter(changes.filter(|_| has_several)),
            2..5,
        ),
    ];
    let tables = String::from_iter(
        tables
            .into_iter()
            .filter(|it| !it.is_empty())
            .map(|it| it + "\n"),
    );
    format!(
        "{tables}{}: {}.\n",
        timings.conclusion().word(),
        timings.counts()
    )
}

/// Every case, and each solution's total.
fn cases(bench: &Bench<Record>) -> String {
    let columns = if bench.baseline.is_some() { 9 } else { 8 };
    let mut out = format!(
        "| problem | {} | note |\n|:--|:--|:--|{}:--|\n",
        table::TITLES[..columns].join(" | "),
        "--:|".repeat(columns - 2)
    );
    for Section {
        heading,
        total,
        peak_kib,
        cases,
    } in &bench.sections
    {
        let mut row =
            |name: Option<&str>, figures: &Figures, peak_kib, verdict: Option<Verdict>| {
                let cells = table::cells(name.unwrap_or(""), &heading.solution, figures, peak_kib);
                let mut cells = cells.map(|cell| literal(&cell));
                if name.is_none() {
                    cells[0] = format!("**all {} cases**", cases.len());
                }
                let note = match verdict.filter(|&verdict| verdict != Verdict::AC) {
                    Some(verdict) => verdict.to_string(),
                    None => if figures.noisy { "noisy" } else { "" }.into(),
                };
                let problem = literal(&text::escape(&heading.problem));
                let _ = writeln!(
                    out,
                    "| {problem} | {} | {note} |",
                    cells[..columns].join(" | ")
                );
            };
        for TimedCase {
            result, figures, ..
        } in cases
        {
            row(
                Some(&result.id.case),
                figures,
                result.peak_kib,
                Some(result.verdict),
            );
        }
        if cases.len() > 1 {
            row(None, total, *peak_kib, None);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_only_the_fields_that_need_it() {
        assert_eq!(
            ["a/b", "=1+1", "-x", "@a,b"].map(quote),
            ["a/b", "'=1+1", "'-x", "\"'@a,b\""]
        );
        assert_eq!(quote("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
    }
}
