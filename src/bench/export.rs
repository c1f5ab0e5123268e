//! The report of `bench` as JSON, CSV and Markdown.

use std::fmt::Write;
use std::time::Duration;

use serde::Serialize;

use super::model::{Reference, Section, TimedCase};
use super::{Bench, Figures, Machine, table};
use crate::fault::Fault;
use crate::plugin::verdict::Verdict;
use crate::report::FORMAT;

/// The JSON document, laid out like that of `run`.
pub(crate) fn document(bench: &Bench) -> impl Serialize {
    #[derive(Serialize)]
    struct Document<'a> {
        format: u32,
        kind: &'static str,
        machine: &'a Machine,
        baseline: &'a Option<Reference>,
        interrupted: bool,
        problems: &'a [Section],
        cases: Vec<&'a TimedCase>,
        errors: &'a [Fault],
        warnings: &'a [Fault],
    }
    Document {
        format: FORMAT,
        kind: "bench",
        machine: &bench.machine,
        baseline: &bench.baseline,
        interrupted: bench.interrupted,
        problems: &bench.sections,
        cases: bench.cases().collect(),
        errors: &bench.errors,
        warnings: &bench.warnings,
    }
}

/// A row for each case, quoted as RFC 4180 has it. What was not measured is empty.
pub(crate) fn csv(bench: &Bench) -> String {
    let mut out = String::from(
        "problem,solution,case,verdict,runs,median_ms,min_ms,spread,noisy,peak_kib,\
         limit_share,ratio,input_bytes,baseline_median_ms,change,trend,message\n",
    );
    let number = |value: Option<f64>| value.map(|it| format!("{it:.6}")).unwrap_or_default();
    let whole = |value: Option<u64>| value.map(|it| it.to_string()).unwrap_or_default();
    let millis = |time: Option<Duration>| {
        time.map(|it| format!("{:.3}", it.as_micros() as f64 / 1e3)).unwrap_or_default()
    };
    for TimedCase { result, figures, .. } in bench.cases() {
        let fields = [
            quote(&result.problem),
            quote(&result.solution),
            quote(&result.case),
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
            figures.trend.map(|it| it.to_string().replace(' ', "_")).unwrap_or_default(),
            quote(result.summary()),
        ];
        out += &(fields.join(",") + "\n");
    }
    out
}

fn quote(field: &str) -> String {
    match field.contains([',', '"', '\n', '\r']) || field.trim() != field {
        true => format!("\"{}\"", field.replace('"', "\"\"")),
        false => field.into(),
    }
}

/// One table with every case and each solution's total, then the conclusion.
pub(crate) fn markdown(bench: &Bench) -> String {
    let columns = if bench.baseline.is_some() { 9 } else { 8 };
    let mut out = format!(
        "| problem | {} | note |\n|:--|:--|:--|{}:--|\n",
        table::TITLES[..columns].join(" | "),
        "--:|".repeat(columns - 2)
    );
    for Section { heading, total, peak_kib, cases } in &bench.sections {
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
                let problem = literal(&crate::text::escape(&heading.problem));
                let _ = writeln!(out, "| {problem} | {} | {note} |", cells[..columns].join(" | "));
            };
        for TimedCase { result, figures, .. } in cases {
            row(Some(&result.case), figures, result.peak_kib, Some(result.verdict));
        }
        if cases.len() > 1 {
            row(None, total, *peak_kib, None);
        }
    }
    let (word, counts) = table::conclusion(bench);
    format!("{out}\n{word}: {counts}.\n")
}

/// Text that Markdown shows as it is. An underscore inside a word means nothing to it.
fn literal(text: &str) -> String {
    let mut out = String::new();
    for (at, character) in text.char_indices() {
        let in_word = || {
            text[..at].ends_with(char::is_alphanumeric)
                && text[at + 1..].starts_with(char::is_alphanumeric)
        };
        if "\\|*`[]<>&~$".contains(character) || (character == '_' && !in_word()) {
            out.push('\\');
        }
        out.push(character);
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_only_the_fields_that_need_it() {
        assert_eq!(quote("a/b"), "a/b");
        assert_eq!(quote("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
    }

    #[test]
    fn markdown_cells_stay_text() {
        assert_eq!(literal("most_tests"), "most_tests");
        assert_eq!(literal("_a_|<b>*"), r"\_a\_\|\<b\>\*");
    }
}
