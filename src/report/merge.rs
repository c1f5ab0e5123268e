//! Joins the JSON reports of shards into the report that one run would have given.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::stored::{self, Label};
use super::{Event, FORMAT, Observer, Report, style};
use crate::fault::Fault;
use crate::plan::Shard;
use crate::text;

const CURE: &str = "make it with `casebook run --shard K/N --format json`";

/// Reads the files, which must be every shard of one run, once each.
pub(crate) fn join(files: &[PathBuf]) -> Result<Report> {
    let reports = files.iter().map(|file| Ok((file.as_path(), read(file)?)));
    let mut reports = reports.collect::<Result<Vec<_>, Fault>>()?;
    check_complete(&reports)?;
    reports.sort_by_key(|(_, report)| report.shard.map(|shard| shard.index));

    let (mut joined, mut sections, mut homes) = (Report::default(), Vec::new(), BTreeMap::new());
    for (file, report) in &reports {
        for (heading, results) in report.sections() {
            let home = *homes.entry(&heading.problem).or_insert(file);
            if home != file {
                let (id, home) = (&heading.problem, home.display());
                let message = format!("`{id}` is in {home} too; join the shards of one run");
                bail!(Fault::in_file(file, message));
            }
            sections.push((heading, results));
        }
        joined.interrupted |= report.interrupted;
        add_new(&mut joined.errors, &report.errors);
        add_new(&mut joined.warnings, &report.warnings);
    }
    sections.sort_by(|a, b| text::natural_order(&a.0.problem, &b.0.problem));
    for (heading, results) in sections {
        joined.problems.push(heading.clone());
        joined.cases.extend_from_slice(results);
    }
    // One shard may well be empty, but a whole run that judged nothing is no success.
    if joined.cases.is_empty() && joined.errors.is_empty() && !joined.interrupted {
        joined.errors.push(Fault::new("no shard judged any case; check the filters of `run`"));
    }
    Ok(joined)
}

/// Tells an observer of a finished report, as the pipeline would have.
pub(crate) fn replay(report: &Report, observer: &mut dyn Observer) -> io::Result<()> {
    report.warnings.iter().try_for_each(|warning| observer.observe(Event::Warning(warning)))?;
    let (mut done, total) = (0, report.cases.len());
    for (heading, results) in report.sections() {
        let name_width = results.iter().map(|it| style::width(&it.case)).max().unwrap_or(0);
        observer.observe(Event::Section { heading, name_width })?;
        for result in results {
            done += 1;
            observer.observe(Event::Judged { result, done, total })?;
        }
    }
    Ok(())
}

/// What is wrong with the archive as a whole is in every shard's report, and is kept once.
fn add_new(faults: &mut Vec<Fault>, more: &[Fault]) {
    let new: Vec<Fault> = more.iter().filter(|fault| !faults.contains(fault)).cloned().collect();
    faults.extend(new);
}

fn read(file: &Path) -> Result<Report, Fault> {
    let refuse = |message: String| Fault::in_file(file, message);
    let bytes = stored::read(file).map_err(|error| refuse(format!("cannot read it: {error}")))?;
    let damaged =
        |error| stored::fault(file, &error, "this is no report of `run`, or a damaged one", CURE);
    let label: Label = serde_json::from_slice(&bytes).map_err(damaged)?;
    if let Some(kind) = label.kind.filter(|kind| kind != "run") {
        return Err(refuse(format!("its kind is `{kind}`, not a report of `run`; {CURE}")));
    }
    if label.format != FORMAT {
        return Err(refuse(format!(
            "this report has format {}, and this casebook reads format {FORMAT}; \
             merge with the version that wrote it",
            label.format
        )));
    }
    let mut report: Report = serde_json::from_slice(&bytes).map_err(damaged)?;
    if !is_consistent(&report) {
        return Err(refuse(format!("this report is damaged: its parts disagree; {CURE}")));
    }
    // Reporters take these to be safe for a terminal, which a file does not promise.
    for result in &mut report.cases {
        for words in [&mut result.message, &mut result.stderr] {
            *words = words.split('\n').map(text::escape).collect::<Vec<_>>().join("\n");
        }
    }
    Ok(report)
}

fn is_consistent(report: &Report) -> bool {
    let listed = report.problems.iter().try_fold(0, |sum, it| it.cases.checked_add(sum));
    listed == Some(report.cases.len())
        && report.shard.is_none_or(|shard| (1..=shard.count).contains(&shard.index))
        && report.sections().all(|(heading, results)| {
            results
                .iter()
                .all(|it| it.problem == heading.problem && it.solution == heading.solution)
        })
}

fn check_complete(reports: &[(&Path, Report)]) -> Result<()> {
    let mut seen = BTreeMap::<u64, &Path>::new();
    let mut first: Option<(&Path, Shard)> = None;
    for &(file, ref report) in reports {
        let refuse = |message: String| Err(Fault::in_file(file, message).into());
        let Some(shard) = report.shard else {
            if reports.len() == 1 {
                return Ok(());
            }
            return refuse(format!("this is the report of a whole run, not of a shard; {CURE}"));
        };
        let (other, theirs) = *first.get_or_insert((file, shard));
        if theirs.count != shard.count {
            let other = other.display();
            return refuse(format!(
                "this is shard {shard}, but {other} is {theirs}; give every shard the same N"
            ));
        }
        if let Some(other) = seen.insert(shard.index, file) {
            let other = other.display();
            return refuse(format!("shard {shard} is repeated: {other} has it too; leave one out"));
        }
    }
    let Some((_, Shard { count, .. })) = first else { return Ok(()) };
    let missing = (1..=count).filter(|index| !seen.contains_key(index));
    let mut names: Vec<String> = missing.take(10).map(|it| format!("{it}/{count}")).collect();
    let absent = count - seen.len() as u64;
    names.extend((absent > 10).then(|| format!("and {} more", absent - 10)));
    let given: Vec<_> = seen.values().map(|file| file.to_string_lossy()).collect();
    let given = text::clip(&given.join(", "), 300);
    match &names[..] {
        [] => Ok(()),
        [name] => bail!("shard {name} is missing beside {given}; add its report"),
        _ => bail!("shards {} are missing beside {given}; add their reports", names.join(", ")),
    }
}
