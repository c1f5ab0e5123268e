//! What DOMjudge adds to a Kattis package.

use anyhow::{Context, Result};

use super::seconds;
use super::submissions::{Outcome, Outcomes};
use crate::build::built_in_language;
use crate::model::units::Time;
use crate::workflows::import::limits::{TIME_RANGE, amount};
use crate::workflows::import::package::Package;
use crate::workflows::import::source::{Entry, Source};

const INI: &str = "domjudge-problem.ini";

/// The time limit, given that of `problem.yaml`. The legacy format has none, so DOMjudge keeps one in
/// either of two further files. Where they disagree, the first counts, and a note names them all.
pub(super) fn time_limit(
    source: &Source,
    in_yaml: Option<Time>,
    package: &mut Package,
) -> Result<Option<Time>> {
    let mut stated = Vec::new();
    stated.extend(in_yaml.map(|limit| ("problem.yaml", limit)));
    for (file, key) in [(".timelimit", ""), (INI, "timelimit")] {
        if let Some((line, value)) = setting(source, file, key)? {
            let place = format!("{}:{line}", source.show(file));
            let limit =
                seconds(&value).context(format!("{place}: expected {TIME_RANGE}, in seconds"))?;
            stated.push((file, limit));
        }
    }
    let Some(&(_, first)) = stated.first() else {
        return Ok(None);
    };
    if stated.iter().any(|(_, limit)| *limit != first) {
        let all: Vec<String> = stated
            .iter()
            .map(|(file, limit)| format!("{:?} in {file}", limit.0))
            .collect();
        package.note(format!(
            "the time limits disagree: {}; the first was taken, so check `time_limit` in problem.toml",
            all.join(", ")
        ));
    }
    Ok(Some(first))
}

/// Notes a `.memlimit`. It looks like a twin of `.timelimit`, but has no stated unit or meaning.
pub(super) fn note_memory_file(source: &Source, package: &mut Package) {
    if source.has_file(".memlimit") {
        package.note(
            ".memlimit was ignored, as neither the format nor DOMjudge reads it; \
             check `memory_limit` in problem.toml",
        );
    }
}

/// What the comments of a submission promise, with `@EXPECTED_RESULTS@:` and `@EXPECTED_SCORE@:`.
#[derive(Default)]
pub(super) struct Tags {
    /// The verdict of the whole submission is one of these, if there are any.
    pub outcomes: Outcomes,
    pub score: Option<f64>,
}

impl Tags {
    /// A tag that cannot be honoured is noted.
    pub(super) fn read(source: &Source, submission: &Entry, package: &mut Package) -> Result<Self> {
        let mut tags = Self::default();
        let path = &submission.path;
        let files = if submission.is_folder {
            source.walk(path)?
        } else {
            vec![path.clone()]
        };
        for file in files
            .iter()
            .filter(|file| built_in_language(file.as_ref()).is_some())
        {
            for (line, number) in source.text(file)?.to_uppercase().lines().zip(1..) {
                let tag = line
                    .split_once("@EXPECTED_RESULTS@:")
                    .or(line.split_once("@EXPECTED_SCORE@:"));
                let Some((_, value)) = tag else { continue };
                let value = value.trim().trim_end_matches("*/").trim();
                let outcomes: Option<Outcomes> = value.split(',').map(outcome).collect();
                match (amount(value), outcomes) {
                    (Some(score), _) => tags.score = Some(score),
                    (_, Some(outcomes)) => tags.outcomes.extend(outcomes),
                    _ => package.note(format!(
                        "{file}:{number}: the tag was ignored, as `{value}` is no score and no \
                         list of verdicts of a program that runs"
                    )),
                }
            }
        }
        Ok(tags)
    }
}

/// The outcome that DOMjudge calls by this name, or by that of a folder.
fn outcome(name: &str) -> Option<Outcome> {
    Some(match name.trim().replace('_', "-").as_str() {
        "CORRECT" | "ACCEPTED" => Outcome::Accepted,
        "WRONG-ANSWER" | "NO-OUTPUT" | "OUTPUT-LIMIT" | "PRESENTATION-ERROR" => Outcome::Wrong,
        "TIMELIMIT" | "TIME-LIMIT-EXCEEDED" => Outcome::Slow,
        "RUN-ERROR" | "RUN-TIME-ERROR" | "MEMORY-LIMIT" => Outcome::Crash,
        _ => return None,
    })
}

/// Marks a package that is judged by a script which only its DOMjudge server has.
pub(super) fn refuse_scripts(source: &Source, package: &mut Package) -> Result<()> {
    // An exported package names its own output validator in this way too.
    if package.problem.programs.checker.is_some() || package.problem.programs.interactor.is_some() {
        return Ok(());
    }
    for (key, usual) in [("special_compare", "compare"), ("special_run", "run")] {
        if let Some((_, name)) = setting(source, INI, key)?.filter(|(_, name)| name != usual) {
            package.cannot_judge(format!(
                "`{key}` in {INI} names the script `{name}`, which the package does not hold"
            ));
        }
    }
    Ok(())
}

/// The line and the value of `key`, unless that is empty. A line with no `=` has the key `""`.
fn setting(source: &Source, file: &str, key: &str) -> Result<Option<(usize, String)>> {
    if !source.has_file(file) {
        return Ok(None);
    }
    Ok(source
        .text(file)?
        .lines()
        .zip(1..)
        .find_map(|(line, number)| {
            let (name, value) = line.split_once('=').unwrap_or(("", line));
            let value = value
                .split(';')
                .next()
                .unwrap_or_default()
                .trim()
                .trim_matches(['"', '\'']);
            (name.trim() == key && !value.is_empty()).then(|| (number, value.into()))
        }))
}
