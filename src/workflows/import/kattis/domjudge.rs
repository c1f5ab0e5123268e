//! What the contest system DOMjudge adds to a Kattis package: files with settings, and tags in the
//! comments of submissions.

use anyhow::{Context, Result};

use super::parse_seconds;
use super::submissions::{KattisVerdict, VerdictSet};
use crate::build::built_in_language;
use crate::model::units::Time;
use crate::workflows::import::limits::{TIME_RANGE, amount};
use crate::workflows::import::package::Package;
use crate::workflows::import::source::{Entry, Source};

const INI: &str = "domjudge-problem.ini";

/// The key under which [`read_setting`] finds a line that has a value alone, with no `=`.
const NO_KEY: &str = "";

/// A time limit, and the file of the package that states it.
struct StatedLimit {
    file: &'static str,
    limit: Time,
}

/// Returns the time limit that the package states, if any. `in_yaml` is the limit of
/// `problem.yaml`.
///
/// The legacy format has no key for a time limit, so DOMjudge keeps the limit in either of two
/// further files. If the files disagree, the first limit counts, and a note names all of them.
pub(super) fn time_limit(
    source: &Source,
    in_yaml: Option<Time>,
    package: &mut Package,
) -> Result<Option<Time>> {
    let mut stated_limits = Vec::new();
    if let Some(limit) = in_yaml {
        let file = "problem.yaml";
        stated_limits.push(StatedLimit { file, limit });
    }
    for (file, key) in [(".timelimit", NO_KEY), (INI, "timelimit")] {
        if let Some(setting) = read_setting(source, file, key)? {
            let line = setting.line_number;
            let place = format!("{}:{line}", source.display_path(file));
            let limit = parse_seconds(&setting.value)
                .context(format!("{place}: expected {TIME_RANGE}, in seconds"))?;
            stated_limits.push(StatedLimit { file, limit });
        }
    }

    let Some(first) = stated_limits.first() else {
        return Ok(None);
    };
    if stated_limits
        .iter()
        .any(|stated| stated.limit != first.limit)
    {
        note_disagreement(&stated_limits, package);
    }
    Ok(Some(first.limit))
}

/// Tells the user that the time limits differ, and which file states which limit.
fn note_disagreement(stated_limits: &[StatedLimit], package: &mut Package) {
    let mut descriptions = Vec::new();
    for StatedLimit { file, limit } in stated_limits {
        let Time(duration) = limit;
        descriptions.push(format!("{duration:?} in {file}"));
    }
    package.note(format!(
        "the time limits disagree: {}; casebook uses the first, \
         so check `time_limit` in problem.toml",
        descriptions.join(", ")
    ));
}

/// Tells the user that the file `.memlimit` is ignored, if the package has it. The file looks like
/// the counterpart of `.timelimit`, but nobody has defined its unit or its meaning.
pub(super) fn note_memory_file(source: &Source, package: &mut Package) {
    if source.has_file(".memlimit") {
        package.note(
            ".memlimit was ignored, because neither the Kattis format nor DOMjudge uses it; \
             check `memory_limit` in problem.toml",
        );
    }
}

/// What the comments of a submission promise, with `@EXPECTED_RESULTS@:` and `@EXPECTED_SCORE@:`.
#[derive(Default)]
pub(super) struct Tags {
    /// The submission as a whole gets one of these verdicts. The set is empty if no tag names any.
    pub verdicts: VerdictSet,
    /// The score of each tag that states one. All of them must hold.
    pub scores: Vec<f64>,
}

impl Tags {
    /// Reads the tags in every source file of `submission`, which is a file or a folder. A tag that
    /// casebook cannot use gets a note in `package`.
    pub(super) fn read(source: &Source, submission: &Entry, package: &mut Package) -> Result<Self> {
        let files = if submission.is_folder {
            source.walk(&submission.path)?
        } else {
            vec![submission.path.clone()]
        };

        let mut tags = Self::default();
        for file in &files {
            if built_in_language(file.as_ref()).is_some() {
                tags.add_from_file(source, file, package)?;
            }
        }
        Ok(tags)
    }

    /// Adds the tags of one source file. A tag may be written in upper or lower case.
    fn add_from_file(&mut self, source: &Source, file: &str, package: &mut Package) -> Result<()> {
        let text = source.text(file)?.to_uppercase();
        for (index, line) in text.lines().enumerate() {
            let Some(value) = tag_value(line) else {
                continue;
            };

            // Either tag may hold a score or a list of verdicts, so the value decides.
            let verdicts: Option<VerdictSet> = value.split(',').map(parse_verdict).collect();
            if let Some(score) = amount(value) {
                self.scores.push(score);
            } else if let Some(verdicts) = verdicts {
                self.verdicts.extend(verdicts);
            } else {
                let number = index + 1;
                package.note(format!(
                    "{file}:{number}: the tag was ignored, because `{value}` is neither a score \
                     nor a list of verdicts that a running program can get"
                ));
            }
        }
        Ok(())
    }
}

/// Returns the text after the tag in `line`, without the `*/` that may close the comment. Returns
/// `None` if the line has no tag.
fn tag_value(line: &str) -> Option<&str> {
    let (_before_tag, value) = line
        .split_once("@EXPECTED_RESULTS@:")
        .or(line.split_once("@EXPECTED_SCORE@:"))?;
    Some(value.trim().trim_end_matches("*/").trim())
}

/// Returns the verdict that `name`, in upper case, means in a tag. A tag may use DOMjudge's name
/// for the verdict, or the name of the verdict's folder in `submissions/`.
fn parse_verdict(name: &str) -> Option<KattisVerdict> {
    match name.trim().replace('_', "-").as_str() {
        "CORRECT" | "ACCEPTED" => Some(KattisVerdict::Accepted),
        "WRONG-ANSWER" | "NO-OUTPUT" | "OUTPUT-LIMIT" | "PRESENTATION-ERROR" => {
            Some(KattisVerdict::WrongAnswer)
        }
        "TIMELIMIT" | "TIME-LIMIT-EXCEEDED" => Some(KattisVerdict::TimeLimit),
        "RUN-ERROR" | "RUN-TIME-ERROR" | "MEMORY-LIMIT" => Some(KattisVerdict::RunTimeError),
        _ => None,
    }
}

/// Marks the problem as unsupported if it is judged by a script that only its DOMjudge server has.
/// Call this function after the output validator has been added to `package`.
pub(super) fn refuse_scripts(source: &Source, package: &mut Package) -> Result<()> {
    // A package that DOMjudge has exported names its own output validator as such a script.
    let programs = &package.problem.programs;
    if programs.checker.is_some() || programs.interactor.is_some() {
        return Ok(());
    }

    for (key, default_script) in [("special_compare", "compare"), ("special_run", "run")] {
        if let Some(Setting { value: name, .. }) = read_setting(source, INI, key)?
            && name != default_script
        {
            package.cannot_judge(format!(
                "`{key}` in {INI} refers to the script `{name}`, which is not in the package"
            ));
        }
    }
    Ok(())
}

/// A value in one of DOMjudge's files of settings.
struct Setting {
    /// The first line is number 1.
    line_number: usize,
    value: String,
}

/// Finds the first line `key = value` of `file` whose value is not empty. The value loses its
/// quotes, and a comment that starts with `;`. Returns `None` if the file or the line is missing.
fn read_setting(source: &Source, file: &str, key: &str) -> Result<Option<Setting>> {
    if !source.has_file(file) {
        return Ok(None);
    }

    for (index, line) in source.text(file)?.lines().enumerate() {
        let (line_key, rest) = line.split_once('=').unwrap_or((NO_KEY, line));
        let before_comment = rest.split(';').next().unwrap_or_default();
        let value = before_comment.trim().trim_matches(['"', '\'']);
        if line_key.trim() == key && !value.is_empty() {
            return Ok(Some(Setting {
                line_number: index + 1,
                value: value.into(),
            }));
        }
    }
    Ok(None)
}
