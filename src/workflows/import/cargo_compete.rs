//! Reads a test suite of cargo-compete: one YAML file, and the text files that it names.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Result, bail};

use super::names::{self, extension, glob_matches, stem};
use super::package::{Package, some_of};
use super::source::Source;
use super::yaml::{self, Node};
use super::{limits, strays};
use crate::model::units::Time;
use crate::model::{Case, Compare, Content, Rule, Settings, Tolerance};

pub const FORMAT: &str = "cargo-compete";

/// Whether the suite in `file` only stands for a problem that takes no submissions.
pub fn is_dummy(source: &Source, file: &str) -> Result<bool> {
    Ok(yaml::parse(&source.text(file)?, &source.show(file))?
        .get("type")
        .as_text()
        == Some("Unsubmittable"))
}

/// The suite in a folder that has just one.
pub fn find(source: &Source) -> Result<Option<String>> {
    let entries = source
        .list("")?
        .into_iter()
        .filter(|entry| extension(&entry.name) == "yml");
    let mut suites: Vec<_> = entries.map(|entry| entry.name).collect();
    if suites.len() > 1 {
        bail!(
            "{} has several suites; give one of {}",
            source.show(""),
            some_of(&suites)
        );
    }
    Ok(suites.pop())
}

/// Reads the suite in `file`.
pub fn read(source: &Source, file: &str) -> Result<Package> {
    let suite = yaml::parse(&source.text(file)?, &source.show(file))?;
    let mut package = Package::new(FORMAT);
    let kind = suite.get("type");
    match kind.as_text() {
        Some("Batch") => {}
        Some("Interactive") => package.problem.interactive = true,
        Some("Unsubmittable") => return Err(kind.error("the suite is a dummy, with no cases")),
        _ => return Err(kind.error("expected `type: Batch` or `type: Interactive`")),
    }
    suite.note_unknown_keys("type timelimit match cases extend", &mut package);
    package.problem.settings = read_settings(&suite, &mut package)?;
    package.limit_time(
        package.problem.settings.time_limit,
        Package::USUAL_TIME_LIMIT,
    );

    let mut taken = HashSet::new();
    let mut add = |package: &mut Package, folder: &str, name: &str, mut case: Case| {
        let name = Some(names::slug(name, 100)).filter(|name| !name.is_empty());
        let name = format!(
            "{folder}{}",
            name.unwrap_or((package.problem.cases.len() + 1).to_string())
        );
        case.name = names::unused(&name, |name| taken.contains(name));
        taken.insert(case.name.clone());
        package.problem.cases.push(case);
    };
    for case in suite.get("cases").items()? {
        case.note_unknown_keys("name in out timelimit match", &mut package);
        let text = |key| {
            case.get(key)
                .read("text", |text| Some(Content::Text(text.into())))
        };
        let input = text("in")?.ok_or_else(|| case.error("this case needs `in`"))?;
        let settings = read_settings(case, &mut package)?;
        let made = Case {
            settings,
            ..Case::new(String::new(), input, text("out")?)
        };
        add(
            &mut package,
            "",
            case.get("name").as_text().unwrap_or_default(),
            made,
        );
    }
    let mut files = TextFiles::default();
    for extend in suite.get("extend").items()? {
        match extend.get("type").as_text() {
            Some("Text") => {
                extend.note_unknown_keys("type path in out timelimit match", &mut package);
                let settings = read_settings(extend, &mut package)?;
                for case in text_cases(source, extend, &mut files)? {
                    let name = case.name.clone();
                    add(
                        &mut package,
                        "tests/",
                        &name,
                        Case {
                            settings: settings.clone(),
                            ..case
                        },
                    );
                }
            }
            Some("SystemTestCases") => package.note(
                "the system test cases were left out: cargo-compete downloads them, \
                 and they are not part of the suite",
            ),
            _ => return Err(extend.error("expected `type: Text` or `type: SystemTestCases`")),
        }
    }
    let orphans: Vec<_> = files.answers.difference(&files.taken).cloned().collect();
    strays::refuse_answers(source, &orphans)?;
    let left = files
        .all
        .difference(&files.taken)
        .filter(|path| extension(path) != "yml");
    strays::note(&mut package, left.cloned());
    Ok(package)
}

/// The files in the folders of every `extend`. What one passes over, another may take.
#[derive(Default)]
struct TextFiles {
    all: BTreeSet<String>,
    answers: BTreeSet<String>,
    taken: BTreeSet<String>,
}

/// The cases that an `extend` of type `Text` finds. Its folder is often absent, which is no fault.
fn text_cases(source: &Source, extend: &Node, seen: &mut TextFiles) -> Result<Vec<Case>> {
    let text = |key| {
        let value = extend.get(key).as_text().map(String::from);
        value.ok_or_else(|| extend.error(format_args!("this entry needs `{key}`")))
    };
    let folder = text("path")?;
    let folder = folder.trim_end_matches('/');
    let files = source.walk(folder)?;
    let matching = |key| -> Result<BTreeMap<&str, &str>> {
        let glob = text(key)?;
        if glob.contains("**") || glob.contains(['?', '[']) {
            return Err(extend
                .get(key)
                .error("expected a glob with only `*` and `{a,b}`"));
        }
        let mut found = BTreeMap::new();
        for path in &files {
            let inner = path[folder.len()..].trim_start_matches('/');
            if glob_matches(glob.trim_start_matches('/'), inner)
                && let Some(other) = found.insert(stem(path), path.as_str())
            {
                let message = format!("{other} and {path} would be the same case; rename one");
                return Err(extend.get(key).error(message));
            }
        }
        Ok(found)
    };
    let (inputs, answers) = (matching("in")?, matching("out")?);
    let plain = |path: &str| path.trim_start_matches("./").to_owned();
    seen.all.extend(files.iter().map(|path| plain(path)));
    seen.answers
        .extend(answers.values().map(|path| plain(path)));
    let answered = inputs.keys().filter_map(|name| answers.get(name));
    seen.taken
        .extend(inputs.values().chain(answered).map(|path| plain(path)));
    let case = |(name, input): (&str, &str)| {
        let answer = answers
            .get(name)
            .map(|path| source.file(path))
            .transpose()?;
        Ok(Case::new(name.into(), source.file(input)?, answer))
    };
    inputs.into_iter().map(case).collect()
}

/// The `timelimit` and `match` of a suite, a case or an `extend`.
fn read_settings(node: &Node, package: &mut Package) -> Result<Settings> {
    let time_limit = node
        .get("timelimit")
        .read("a time such as `2s` or `2s 500ms`", duration)?;
    let rule = node.get("match");
    let comparison = match rule.as_text() {
        None if rule.is_null() => None,
        Some("Exact") => Some(Rule::from(Compare::Exact)),
        Some("SplitWhitespace") => Some(Rule::from(Compare::Tokens)),
        Some("Lines") => {
            package
                .note("`Lines` became `compare = \"lines\"`, which also ignores trailing spaces");
            Some(Rule::from(Compare::Lines))
        }
        None if rule.get("Float").is_map() => {
            rule.note_unknown_keys("Float", package);
            rule.get("Float")
                .note_unknown_keys("relative_error absolute_error", package);
            let error = |key| {
                rule.get("Float")
                    .get(key)
                    .read("a tolerance", limits::amount)
            };
            let relative = error("relative_error")?;
            // With neither error set, numbers are still compared as numbers.
            let exactly = relative.is_none().then_some(0.0);
            let absolute = error("absolute_error")?.or(exactly);
            Some(Rule {
                tolerance: Some(Tolerance { absolute, relative }),
                ..Compare::Rows.into()
            })
        }
        None if rule.get("Checker").is_map() => {
            package.cannot_judge("the suite's checker is a shell command");
            None
        }
        _ => return Err(rule.error("expected Exact, Lines, SplitWhitespace, Float or Checker")),
    };
    let mut settings = Settings {
        time_limit,
        ..Settings::default()
    };
    comparison.inspect(|&rule| settings.set_comparison(rule));
    Ok(settings)
}

/// Reads a sum of times, such as `1m 2s 500ms`.
fn duration(text: &str) -> Option<Time> {
    let (mut rest, mut seconds) = (text.trim(), 0.0);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c: char| c.is_alphabetic())?);
        let unit_end = after
            .find(|c: char| !c.is_alphabetic())
            .unwrap_or(after.len());
        let unit = match &after[..unit_end] {
            "ns" | "nsec" => 1e-9,
            "us" | "usec" => 1e-6,
            "ms" | "msec" => 1e-3,
            "s" | "sec" | "second" | "seconds" => 1.0,
            "m" | "min" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hour" | "hours" => 3600.0,
            _ => return None,
        };
        seconds += limits::amount(number)? * unit;
        rest = &after[unit_end..];
    }
    limits::time(seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_add_up() {
        assert_eq!(duration("2s"), limits::time(2.0));
        assert_eq!(
            duration("1m 2s 500ms"),
            Some(Time(std::time::Duration::from_millis(62_500)))
        );
        for bad in ["", "2", "s", "2 days", "0s", "-1s"] {
            assert_eq!(duration(bad), None, "{bad}");
        }
    }
}
