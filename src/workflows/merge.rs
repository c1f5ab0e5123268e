//! Joins the JSON reports of shards into the results that one run would have given.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::model::{CaseReport, FORMAT, Heading, Mark, Origin, RunResults, Score, Shard};
use crate::support::json::JsonFileType;
use crate::support::{Diagnostic, text};

const ADVICE: &str = "make it with `casebook run --shard K/N --format json`";

/// An error names at most this many missing shards.
const MAX_NAMED_SHARDS: usize = 10;

/// The report of one shard, and the file that it was read from.
struct SavedReport<'a> {
    file: &'a Path,
    results: RunResults<CaseReport>,
}

/// Returns the results of a whole run, joined from the reports in `files`. The files must hold
/// every shard of one run, once each. The report of one whole run is accepted too. The texts in the
/// result come from the files, so the caller must make them safe to show.
pub(crate) fn merge(files: &[PathBuf]) -> Result<RunResults<CaseReport>> {
    let mut reports = Vec::new();
    for file in files {
        let results = read(file)?;
        reports.push(SavedReport { file, results });
    }
    ensure_every_shard_once(&reports)?;
    reports.sort_by_key(|report| report.results.shard.map(|shard| shard.index));
    ensure_no_problem_twice(&reports)?;

    let mut merged = RunResults {
        origins: joined_origins(&reports),
        ..RunResults::default()
    };
    if let Some(first) = reports.first() {
        merged.sandbox = first.results.sandbox.clone();
    }
    let mut sections = Vec::new();
    for SavedReport { results, .. } in &reports {
        // The merged report may claim only what was enforced for every shard.
        merged
            .sandbox
            .retain(|protection| results.sandbox.contains(protection));
        merged.interrupted |= results.interrupted;
        add_new(&mut merged.errors, &results.errors);
        add_new(&mut merged.warnings, &results.warnings);
        sections.extend(results.sections());
    }

    sections.sort_by(|(a, _), (b, _)| text::natural_order(&a.problem, &b.problem));
    for (heading, cases) in sections {
        merged.problems.push(heading.clone());
        merged.cases.extend_from_slice(cases);
    }

    // One shard may well be empty, but a whole run that judged nothing is no success.
    if merged.cases.is_empty() && merged.errors.is_empty() && !merged.interrupted {
        let message = "no shard judged any case; check the filters of `run`";
        merged.errors.push(Diagnostic::new(message));
    }
    Ok(merged)
}

/// Returns where the shards come from. If some shard does not say, nothing is said of any shard,
/// because a reader would take the origin of the others for that of all results.
fn joined_origins(reports: &[SavedReport<'_>]) -> Vec<Origin> {
    let mut origins = Vec::new();
    for SavedReport { results, .. } in reports {
        if results.origins.is_empty() && !results.cases.is_empty() {
            return Vec::new();
        }
        for origin in &results.origins {
            origin.add_to(&mut origins);
        }
    }
    origins
}

/// Adds to `known` those of one shard's diagnostics, `more`, that no earlier shard had. Every shard
/// reports what is wrong with the archive as a whole, and that is to be shown once.
fn add_new(known: &mut Vec<Diagnostic>, more: &[Diagnostic]) {
    let earlier_count = known.len();
    for diagnostic in more {
        if !known[..earlier_count].contains(diagnostic) {
            known.push(diagnostic.clone());
        }
    }
}

/// Reads one JSON report of `run`, and works out the scores that an older report lacks. Fails if
/// the file is no such report, or contradicts itself.
fn read(file: &Path) -> Result<RunResults<CaseReport>, Diagnostic> {
    let report_of_run = JsonFileType {
        kind: "run",
        format: FORMAT,
        name: "report of `run`",
        advice: ADVICE,
    };
    let mut results: RunResults<CaseReport> = report_of_run.read(file)?;
    if !is_consistent(&results) {
        let message = format!("this report is damaged: its contents are inconsistent; {ADVICE}");
        return Err(Diagnostic::in_file(file, message));
    }

    let mut start = 0;
    for heading in &mut results.problems {
        let end = start + heading.cases;
        if heading.score.is_none() && heading.objective.is_none() {
            fill_in_scores(heading, &mut results.cases[start..end]);
        }
        start = end;
    }
    Ok(results)
}

/// Works out the scores from the verdicts. The reports of casebook 0.1 have points but no scores.
fn fill_in_scores(heading: &mut Heading, cases: &mut [CaseReport]) {
    for case in cases.iter_mut() {
        if case.score.is_none() {
            case.score = case.verdict.score().map(Score::number);
        }
    }
    let marks: Vec<Mark<'_>> = cases.iter().map(CaseReport::mark).collect();
    heading.fill_in_scores(&marks, &[], &mut |_, _| None);
}

/// Whether the shard's number is in its range, and the cases are those that the headings announce.
fn is_consistent(results: &RunResults<CaseReport>) -> bool {
    let mut announced_cases: usize = 0;
    for heading in &results.problems {
        let Some(sum) = announced_cases.checked_add(heading.cases) else {
            return false;
        };
        announced_cases = sum;
    }
    if announced_cases != results.cases.len() {
        return false;
    }
    if let Some(shard) = results.shard
        && !(1..=shard.count).contains(&shard.index)
    {
        return false;
    }
    results.sections().all(|(heading, cases)| {
        cases
            .iter()
            .all(|case| case.id.problem == heading.problem && case.id.solution == heading.solution)
    })
}

/// Fails if two files have the same problem, which the shards of one run never do.
fn ensure_no_problem_twice(reports: &[SavedReport<'_>]) -> Result<()> {
    let mut file_of_problem: BTreeMap<&str, &Path> = BTreeMap::new();
    for report in reports {
        for heading in &report.results.problems {
            let id = &heading.problem;
            let first_file = *file_of_problem.entry(id).or_insert(report.file);
            if first_file != report.file {
                let first_file = first_file.display();
                let message =
                    format!("`{id}` is in {first_file} too; merge only the shards of one run");
                bail!(Diagnostic::in_file(report.file, message));
            }
        }
    }
    Ok(())
}

/// Fails unless the reports are the shards 1 to N of N, or else a single report of a whole run.
fn ensure_every_shard_once(reports: &[SavedReport<'_>]) -> Result<()> {
    let mut file_of_shard: BTreeMap<u64, &Path> = BTreeMap::new();
    let mut first: Option<(&Path, Shard)> = None;
    for report in reports {
        let Some(shard) = report.results.shard else {
            if reports.len() == 1 {
                return Ok(());
            }
            let message = format!("this is the report of a whole run, not of a shard; {ADVICE}");
            bail!(Diagnostic::in_file(report.file, message));
        };

        let (first_file, first_shard) = *first.get_or_insert((report.file, shard));
        if shard.count != first_shard.count {
            let first_file = first_file.display();
            let message = format!(
                "this is shard {shard}, but {first_file} is {first_shard}; \
                 give every shard the same N"
            );
            bail!(Diagnostic::in_file(report.file, message));
        }

        if let Some(earlier_file) = file_of_shard.insert(shard.index, report.file) {
            let earlier_file = earlier_file.display();
            let message = format!(
                "shard {shard} is repeated: {earlier_file} has it too; pass only one of them"
            );
            bail!(Diagnostic::in_file(report.file, message));
        }
    }
    match first {
        Some((_, shard)) => ensure_none_missing(shard.count, &file_of_shard),
        None => Ok(()),
    }
}

/// Fails unless each shard from 1 to `shard_count` has a file. The error names the missing shards.
fn ensure_none_missing(shard_count: u64, file_of_shard: &BTreeMap<u64, &Path>) -> Result<()> {
    let missing_count = shard_count - file_of_shard.len() as u64;
    if missing_count == 0 {
        return Ok(());
    }

    let mut names: Vec<String> = (1..=shard_count)
        .filter(|index| !file_of_shard.contains_key(index))
        .take(MAX_NAMED_SHARDS)
        .map(|index| format!("{index}/{shard_count}"))
        .collect();
    let unnamed_count = missing_count - names.len() as u64;
    if unnamed_count > 0 {
        names.push(format!("and {unnamed_count} more"));
    }
    let names = names.join(", ");

    let files: Vec<_> = file_of_shard
        .values()
        .map(|file| file.to_string_lossy())
        .collect();
    let files = text::clip(&files.join(", "), 300);
    if missing_count == 1 {
        bail!("shard {names} is missing from the given files ({files}); add its report");
    }
    bail!("shards {names} are missing from the given files ({files}); add their reports");
}
