//! Joins the JSON reports of shards into the report that one run would have given.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::text::escape;
use super::{Document, Record};
use crate::model::{FORMAT, Score, Shard};
use crate::support::json::Sort;
use crate::support::{Diagnostic, text};

const CURE: &str = "make it with `casebook run --shard K/N --format json`";

/// Reads the files, which must be every shard of one run, once each.
pub(crate) fn join(files: &[PathBuf]) -> Result<Document> {
    let reports = files.iter().map(|file| Ok((file.as_path(), read(file)?)));
    let mut reports = reports.collect::<Result<Vec<_>, Diagnostic>>()?;
    check_complete(&reports)?;
    reports.sort_by_key(|(_, report)| report.shard.map(|shard| shard.index));

    let (mut joined, mut sections, mut homes) = (Document::default(), Vec::new(), BTreeMap::new());
    joined.sandbox = reports
        .first()
        .map(|(_, report)| report.sandbox.clone())
        .unwrap_or_default();
    for (file, report) in &reports {
        joined
            .sandbox
            .retain(|protection| report.sandbox.contains(protection));
        for (heading, results) in report.sections() {
            let home = *homes.entry(&heading.problem).or_insert(file);
            if home != file {
                let (id, home) = (&heading.problem, home.display());
                let message = format!("`{id}` is in {home} too; join the shards of one run");
                bail!(Diagnostic::in_file(file, message));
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
        joined.errors.push(Diagnostic::new(
            "no shard judged any case; check the filters of `run`",
        ));
    }
    Ok(joined)
}

/// What is wrong with the archive as a whole is in every shard's report, and is kept once.
fn add_new(known: &mut Vec<Diagnostic>, more: &[Diagnostic]) {
    let new: Vec<Diagnostic> = more
        .iter()
        .filter(|it| !known.contains(it))
        .cloned()
        .collect();
    known.extend(new);
}

fn read(file: &Path) -> Result<Document, Diagnostic> {
    let mut report = Sort {
        kind: "run",
        format: FORMAT,
        name: "report of `run`",
        cure: CURE,
    }
    .read(file)?;
    if !is_consistent(&report) {
        return Err(Diagnostic::in_file(
            file,
            format!("this report is damaged: its parts disagree; {CURE}"),
        ));
    }
    // Words are taken to be safe to show, which a file does not promise.
    for record in &mut report.cases {
        let details = record
            .details
            .iter_mut()
            .flat_map(|it| [&mut it.title, &mut it.text]);
        for words in [&mut record.message, &mut record.stderr]
            .into_iter()
            .chain(&mut record.rerun)
            .chain(details)
        {
            *words = Vec::from_iter(words.split('\n').map(escape)).join("\n");
        }
    }
    let mut rest = &mut report.cases[..];
    for heading in &mut report.problems {
        let records = rest.split_off_mut(..heading.cases).unwrap_or_default();
        // The first release had points, and wrote no scores.
        if heading.score.is_none() && heading.objective.is_none() {
            for record in records.iter_mut() {
                record.score = record.score.or(record.verdict.score().map(Score::number));
            }
            heading.settle(
                &Vec::from_iter(records.iter().map(Record::mark)),
                &[],
                &mut |_, _| None,
            );
        }
    }
    Ok(report)
}

fn is_consistent(report: &Document) -> bool {
    let listed = report
        .problems
        .iter()
        .try_fold(0, |sum, it| it.cases.checked_add(sum));
    listed == Some(report.cases.len())
        && report
            .shard
            .is_none_or(|shard| (1..=shard.count).contains(&shard.index))
        && report.sections().all(|(heading, results)| {
            results
                .iter()
                .all(|it| it.id.problem == heading.problem && it.id.solution == heading.solution)
        })
}

fn check_complete(reports: &[(&Path, Document)]) -> Result<()> {
    let mut seen = BTreeMap::<u64, &Path>::new();
    let mut first: Option<(&Path, Shard)> = None;
    for &(file, ref report) in reports {
        let refuse = |message: String| Err(Diagnostic::in_file(file, message).into());
        let Some(shard) = report.shard else {
            if reports.len() == 1 {
                return Ok(());
            }
            return refuse(format!(
                "this is the report of a whole run, not of a shard; {CURE}"
            ));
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
            return refuse(format!(
                "shard {shard} is repeated: {other} has it too; leave one out"
            ));
        }
    }
    let Some((_, Shard { count, .. })) = first else {
        return Ok(());
    };
    let missing = (1..=count).filter(|index| !seen.contains_key(index));
    let mut names: Vec<String> = missing.take(10).map(|it| format!("{it}/{count}")).collect();
    let absent = count - seen.len() as u64;
    names.extend((absent > 10).then(|| format!("and {} more", absent - 10)));
    let given: Vec<_> = seen.values().map(|file| file.to_string_lossy()).collect();
    let given = text::clip(&given.join(", "), 300);
    match &names[..] {
        [] => Ok(()),
        [name] => bail!("shard {name} is missing beside {given}; add its report"),
        _ => bail!(
            "shards {} are missing beside {given}; add their reports",
            names.join(", ")
        ),
    }
}
