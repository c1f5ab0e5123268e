//! Reads a test suite of cargo-compete: one YAML file, and the text files that it names.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Result, bail};

use super::importer::{Certainty, Importer, InErrors, InHelp, Reader};
use super::names::{self, extension, glob_matches, stem};
use super::package::{Package, short_list};
use super::source::Source;
use super::yaml::{self, Node};
use super::{limits, unused_files};
use crate::model::units::Time;
use crate::model::{Case, Compare, CompareRule, Content, Settings, Tolerance};

/// The name of the format in reports.
pub const FORMAT: &str = "cargo-compete";

/// The name of a case is cut to this many bytes.
const MAX_CASE_NAME_LEN: usize = 100;

inventory::submit! {
    Importer {
        name: FORMAT,
        readers: &[
            Reader::Folder {
                certainty: Certainty::Possible,
                recognise: |source| Ok(!list_suites(source)?.is_empty()),
                read: read_only_suite,
            },
            Reader::File {
                recognise: |file| Ok(matches!(file.extension(), "yml" | "yaml")),
                read: |file| read(file.folder, file.name),
            },
        ],
        wins_over: &[],
        in_errors: InErrors::Phrase("a cargo-compete workspace, package or .yml file"),
        in_help: InHelp::Phrase("a workspace, package or suite of cargo-compete"),
    }
}

/// Returns the names of the `.yml` files in the folder `source`.
fn list_suites(source: &Source) -> Result<Vec<String>> {
    let entries = source.list("")?;
    Ok(entries
        .into_iter()
        .map(|entry| entry.name)
        .filter(|name| extension(name) == "yml")
        .collect())
}

/// Reads the suite in the folder `source`. Returns `None` if there is none, and fails if there are
/// several.
fn read_only_suite(source: &Source) -> Result<Option<Package>> {
    match list_suites(source)?.as_slice() {
        [] => Ok(None),
        [suite] => Ok(Some(read(source, suite)?)),
        suites => bail!(
            "{} has several test suites; choose one of {}",
            source.display_path(""),
            short_list(suites)
        ),
    }
}

/// Whether the suite in `file` only stands for a problem that takes no submissions.
pub fn is_dummy(source: &Source, file: &str) -> Result<bool> {
    let suite = yaml::parse(&source.text(file)?, &source.display_path(file))?;
    Ok(suite.get("type").as_text() == Some("Unsubmittable"))
}

/// Reads the suite in `file` of the folder `source`.
pub fn read(source: &Source, file: &str) -> Result<Package> {
    let suite = yaml::parse(&source.text(file)?, &source.display_path(file))?;
    let mut package = Package::new(FORMAT);
    let suite_type = suite.get("type");
    match suite_type.as_text() {
        Some("Batch") => {}
        Some("Interactive") => package.problem.interactive = true,
        Some("Unsubmittable") => {
            return Err(suite_type.error("the suite is only a placeholder, and has no cases"));
        }
        _ => return Err(suite_type.error("expected `type: Batch` or `type: Interactive`")),
    }
    suite.note_ignored_keys("type timelimit match cases extend", &mut package);
    package.problem.settings = read_settings(&suite, &mut package)?;
    let stated_time_limit = package.problem.settings.time_limit;
    package.limit_time(stated_time_limit, Package::USUAL_TIME_LIMIT);

    let mut reader = CaseReader {
        source,
        package: &mut package,
        taken_names: HashSet::new(),
        seen_files: BTreeSet::new(),
        answer_files: BTreeSet::new(),
        used_files: BTreeSet::new(),
    };
    for entry in suite.get("cases").items()? {
        reader.read_inline_case(entry)?;
    }
    for entry in suite.get("extend").items()? {
        reader.read_extend(entry)?;
    }
    reader.report_unused_files()?;
    Ok(package)
}

/// Adds the cases of a suite to `package`.
///
/// The sets of files cover all entries of `extend` together, because one entry may use a file that
/// another entry passes over.
struct CaseReader<'a> {
    source: &'a Source,
    package: &'a mut Package,
    /// The names of the cases so far.
    taken_names: HashSet<String>,
    /// Every file in the folders that `extend` names.
    seen_files: BTreeSet<String>,
    /// The files that match an `out` glob.
    answer_files: BTreeSet<String>,
    /// The files that have become an input or an answer.
    used_files: BTreeSet<String>,
}

impl CaseReader<'_> {
    /// Adds the case that an `entry` of `cases` spells out.
    fn read_inline_case(&mut self, entry: &Node) -> Result<()> {
        entry.note_ignored_keys("name in out timelimit match", self.package);
        let Some(input) = inline_content(&entry.get("in"))? else {
            return Err(entry.error("this case needs `in`"));
        };
        let settings = read_settings(entry, self.package)?;
        let answer = inline_content(&entry.get("out"))?;

        let name = self.reserve_name("", entry.get("name").as_text().unwrap_or_default());
        let mut case = Case::new(name, input, answer);
        case.settings = settings;
        self.package.problem.cases.push(case);
        Ok(())
    }

    /// Adds the cases that an `entry` of `extend` refers to.
    fn read_extend(&mut self, entry: &Node) -> Result<()> {
        match entry.get("type").as_text() {
            Some("Text") => self.read_text_files(entry),
            Some("SystemTestCases") => {
                self.package.note(
                    "the system test cases were left out: cargo-compete downloads them, \
                     and they are not part of the suite",
                );
                Ok(())
            }
            _ => Err(entry.error("expected `type: Text` or `type: SystemTestCases`")),
        }
    }

    /// Adds the cases whose files match the globs of an `entry` of type `Text`. The entry's folder
    /// is often absent, which is no fault.
    fn read_text_files(&mut self, entry: &Node) -> Result<()> {
        entry.note_ignored_keys("type path in out timelimit match", self.package);
        let settings = read_settings(entry, self.package)?;
        let folder = required_text(entry, "path")?;
        let folder = folder.trim_end_matches('/');
        let files = self.source.walk(folder)?;
        let inputs = match_files(entry, "in", folder, &files)?;
        let answers = match_files(entry, "out", folder, &files)?;

        for path in &files {
            self.seen_files.insert(without_leading_dot(path));
        }
        for path in answers.values() {
            self.answer_files.insert(without_leading_dot(path));
        }
        for (stem, input_path) in inputs {
            let mut answer = None;
            if let Some(answer_path) = answers.get(stem) {
                self.used_files.insert(without_leading_dot(answer_path));
                answer = Some(self.source.file(answer_path)?);
            }
            self.used_files.insert(without_leading_dot(input_path));
            let input = self.source.file(input_path)?;

            let mut case = Case::new(self.reserve_name("tests/", stem), input, answer);
            case.settings = settings.clone();
            self.package.problem.cases.push(case);
        }
        Ok(())
    }

    /// Returns a safe and unique name for the next case, made of `prefix` and `wanted_name`. If
    /// nothing of `wanted_name` is usable, the case's number takes its place.
    fn reserve_name(&mut self, prefix: &str, wanted_name: &str) -> String {
        let mut slug = names::slug(wanted_name, MAX_CASE_NAME_LEN);
        if slug.is_empty() {
            slug = (self.package.problem.cases.len() + 1).to_string();
        }
        let name = names::first_unused(&format!("{prefix}{slug}"), |name| {
            self.taken_names.contains(name)
        });
        self.taken_names.insert(name.clone());
        name
    }

    /// Tells the user, in a note, of the files that no case uses. Fails if one of them is an
    /// answer.
    fn report_unused_files(self) -> Result<()> {
        let unused_answers = self.answer_files.difference(&self.used_files);
        let unused_answers: Vec<String> = unused_answers.cloned().collect();
        unused_files::refuse_answers(self.source, &unused_answers)?;

        let unused = self
            .seen_files
            .difference(&self.used_files)
            .filter(|path| extension(path) != "yml");
        unused_files::add_note(self.package, unused.cloned());
        Ok(())
    }
}

/// Returns the text of `value` as an input or an answer, or `None` if `value` is null.
fn inline_content(value: &Node) -> Result<Option<Content>> {
    value.read("text", |text| Some(Content::Text(text.into())))
}

/// Returns the text of `key` in the map `entry`. Fails if there is none.
fn required_text(entry: &Node, key: &str) -> Result<String> {
    match entry.get(key).as_text() {
        Some(text) => Ok(text.to_owned()),
        None => Err(entry.error(format_args!("this entry needs `{key}`"))),
    }
}

fn without_leading_dot(path: &str) -> String {
    path.trim_start_matches("./").to_owned()
}

/// Returns the paths of the `files` in `folder` that match the glob at `key` of `entry`, each under
/// its stem. The stem names the case, so two matching files with one stem are an error.
fn match_files<'a>(
    entry: &Node,
    key: &str,
    folder: &str,
    files: &'a [String],
) -> Result<BTreeMap<&'a str, &'a str>> {
    let glob = required_text(entry, key)?;
    if glob.contains("**") || glob.contains(['?', '[']) {
        let message = "expected a glob with only `*` and `{a,b}`";
        return Err(entry.get(key).error(message));
    }

    let mut path_by_stem = BTreeMap::new();
    for path in files {
        let path_in_folder = path[folder.len()..].trim_start_matches('/');
        if !glob_matches(glob.trim_start_matches('/'), path_in_folder) {
            continue;
        }
        if let Some(earlier) = path_by_stem.insert(stem(path), path.as_str()) {
            let message =
                format!("{earlier} and {path} would be the same case; rename one of them");
            return Err(entry.get(key).error(message));
        }
    }
    Ok(path_by_stem)
}

/// Reads the keys `timelimit` and `match` of `node`, which is a suite, a case or an `extend`.
fn read_settings(node: &Node, package: &mut Package) -> Result<Settings> {
    let time_limit = node
        .get("timelimit")
        .read("a time such as `2s` or `2s 500ms`", parse_duration)?;
    let mut settings = Settings {
        time_limit,
        ..Settings::default()
    };
    if let Some(rule) = read_comparison(&node.get("match"), package)? {
        settings.set_comparison(rule);
    }
    Ok(settings)
}

/// Returns the comparison that the `value` of `match` asks for. Returns `None` if `value` is null.
/// For a checker, records that `package` cannot be judged, and returns `None` too.
fn read_comparison(value: &Node, package: &mut Package) -> Result<Option<CompareRule>> {
    if value.is_null() {
        return Ok(None);
    }
    match value.as_text() {
        Some("Exact") => Ok(Some(Compare::Exact.into())),
        Some("SplitWhitespace") => Ok(Some(Compare::Tokens.into())),
        Some("Lines") => {
            package
                .note("`Lines` became `compare = \"lines\"`, which also ignores trailing spaces");
            Ok(Some(Compare::Lines.into()))
        }
        None if value.get("Float").is_map() => {
            value.note_ignored_keys("Float", package);
            Ok(Some(read_float_rule(&value.get("Float"), package)?))
        }
        None if value.get("Checker").is_map() => {
            package.cannot_judge("the suite's checker is a shell command");
            Ok(None)
        }
        _ => Err(value.error("expected Exact, Lines, SplitWhitespace, Float or Checker")),
    }
}

/// Returns the comparison of numbers with the tolerances in the map `float`.
fn read_float_rule(float: &Node, package: &mut Package) -> Result<CompareRule> {
    float.note_ignored_keys("relative_error absolute_error", package);
    let read_tolerance = |key| float.get(key).read("a tolerance", limits::amount);
    let relative = read_tolerance("relative_error")?;
    let mut absolute = read_tolerance("absolute_error")?;
    // With neither tolerance set, numbers are still compared as numbers.
    if relative.is_none() && absolute.is_none() {
        absolute = Some(0.0);
    }
    Ok(CompareRule {
        tolerance: Some(Tolerance { absolute, relative }),
        ..Compare::Rows.into()
    })
}

/// Parses a sum of times, such as `1m 2s 500ms`. Returns `None` unless it is a valid time limit.
fn parse_duration(text: &str) -> Option<Time> {
    let mut seconds = 0.0;
    let mut rest = text.trim();
    while !rest.is_empty() {
        let unit_start = rest.find(char::is_alphabetic)?;
        let (number, after_number) = rest.split_at(unit_start);
        let unit_len = after_number
            .find(|c: char| !c.is_alphabetic())
            .unwrap_or(after_number.len());
        let (unit, after_unit) = after_number.split_at(unit_len);

        seconds += limits::amount(number)? * seconds_per_unit(unit)?;
        rest = after_unit;
    }
    limits::time(seconds)
}

fn seconds_per_unit(unit: &str) -> Option<f64> {
    match unit {
        "ns" | "nsec" => Some(1e-9),
        "us" | "usec" => Some(1e-6),
        "ms" | "msec" => Some(1e-3),
        "s" | "sec" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "minute" | "minutes" => Some(60.0),
        "h" | "hr" | "hour" | "hours" => Some(3600.0),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn times_add_up() {
        assert_eq!(parse_duration("2s"), limits::time(2.0));
        let sum = Time(Duration::from_millis(62_500));
        assert_eq!(parse_duration("1m 2s 500ms"), Some(sum));
        for bad in ["", "2", "s", "2 days", "0s", "-1s"] {
            assert_eq!(parse_duration(bad), None, "{bad}");
        }
    }
}
