//! Writes `problem.toml`: a new one from the model, or single keys into the user's own.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::schema::{
    AggregatorTable, CaseTable, ExpectationTable, FORMAT, Format, GraderTable, GroupTable, InGroup,
    JudgeTable, ProblemFile, SolutionTable, Verdicts, inline_name, some,
};
use super::toml_file::TomlFile;
use crate::model::units::{Amount, Time};
use crate::model::{
    Case, Checksum, Expectation, Generated, Group, Helper, OnReject, Problem, Settings, is_default,
};
use crate::support::files::{take_turn, write_atomically};
use crate::support::text::is_within;

/// The `problem.toml` of a problem whose paths are relative to its case directory.
pub(crate) fn problem_toml(problem: &Problem) -> Result<String> {
    let programs = &problem.programs;
    let source = |helper: &Helper| helper.code.source().cloned();
    let judge = |it: &Helper| {
        let keys = (
            it.protocol?,
            some(it.args.clone()),
            it.time_limit,
            it.memory_limit,
        );
        Some(table(JudgeTable::of(source(it)?, keys)))
    };
    let aggregator = |it: &Helper| {
        Some(table(AggregatorTable::of(
            source(it)?,
            (some(it.args.clone()),),
        )))
    };
    let expected = |it: &Expectation| {
        let [expect, allow] = [&it.expect, &it.allow].map(|it| some(it.clone()).map(Verdicts));
        ExpectationTable {
            expect,
            allow,
            expect_score: it.score,
            sets_time_limit: it.sets_time_limit,
        }
    };
    let solutions = programs.solutions.iter().filter_map(|it| {
        let ExpectationTable {
            expect,
            allow,
            expect_score,
            sets_time_limit,
        } = expected(&it.expectation);
        let groups = it
            .expectation
            .groups
            .iter()
            .map(|(name, it)| (name.clone(), InGroup(expected(it))));
        let groups = some(groups.collect()).map(FromIterator::from_iter);
        let keys = (
            Some(it.name.clone()),
            expect,
            allow,
            expect_score,
            groups,
            it.max_size,
            sets_time_limit,
        );
        Some(table(SolutionTable::of(it.code.source()?.clone(), keys)))
    });
    let whole = &problem.whole;
    Ok(toml::to_string(&ProblemFile {
        format: Some(Format(FORMAT)),
        title: problem.title.clone(),
        url: problem.url.clone(),
        tags: some(problem.tags.clone()),
        edition: problem.edition,
        interactive: problem.interactive.then_some(true),
        imported: problem.is_imported.then_some(true),
        unsupported: problem.unsupported.clone().map(|(why, _)| table(why)),
        objective: problem.settings.objective,
        points: whole.points.map(Amount),
        scoring: Some(whole.scoring).filter(|it| !is_default(it)).map(table),
        on_reject: Some(whole.on_reject).filter(|it| !is_default(it)),
        aggregator_args: some(whole.aggregator_args.clone()),
        time_margins: problem.time_margins,
        aggregator: programs.aggregator.as_ref().and_then(aggregator),
        grader: some(Vec::from_iter(problem.graders.iter().cloned().map(|it| {
            table(GraderTable {
                language: it.language,
                files: it.paths,
                flags: it.flags,
                solution_name: it.solution_name,
            })
        }))),
        checker: programs.checker.as_ref().and_then(judge),
        interactor: programs.interactor.as_ref().and_then(judge),
        validator: some(programs.validators.iter().filter_map(judge).collect()),
        solution: some(solutions.collect()),
        ..levels(problem)
    })?)
}

/// Puts each setting at the outermost level where all the cases below agree on it. Each group
/// must come after those that hold it.
fn levels(problem: &Problem) -> ProblemFile {
    let whole = |case: &Case| case.settings.or(&problem.settings);
    let shared = |folder: Option<&str>| {
        let cases = problem
            .cases
            .iter()
            .filter(|case| folder.is_none_or(|it| is_within(&case.name, it)));
        cases
            .map(whole)
            .reduce(|shared, next| shared.where_agreeing(&next, true))
    };
    let top = shared(None).unwrap_or_default().or(&problem.settings);
    // What a group wants of the cases that it includes may be what no case of its own says.
    let includers = || {
        problem
            .groups
            .iter()
            .filter(|group| !group.includes.is_empty())
    };
    let wanted = |group: &Group| group.settings.or(&problem.settings);
    let top = includers().fold(top, |top, group| top.where_agreeing(&wanted(group), true));
    let (mut outer, mut groups) = (Vec::<(&str, Settings, OnReject)>::new(), Vec::new());
    let inherited = |outer: &[(&str, Settings, OnReject)], name: &str| {
        let nearest = outer.iter().rfind(|it| is_within(name, it.0));
        nearest.map_or((top.clone(), problem.whole.on_reject), |it| {
            (it.1.clone(), it.2)
        })
    };
    let required = HashSet::<&String>::from_iter(problem.groups.iter().flat_map(|it| &it.requires));
    let expected = problem
        .programs
        .solutions
        .iter()
        .flat_map(|it| &it.expectation.groups);
    let named: HashSet<&String> = expected.map(|it| &it.0).chain(required).collect();
    for group in &problem.groups {
        let within = includers()
            .filter(|it| is_within(&it.name, &group.name))
            .map(wanted);
        let all = shared(Some(&group.name)).into_iter().chain(within);
        let Some(shared) = all.reduce(|a, b| a.where_agreeing(&b, true)) else {
            continue;
        };
        let (above, on_reject) = inherited(&outer, &group.name);
        let own = shared.where_agreeing(&above, false);
        let is_plain = own == Settings::default()
            && group.points.is_none()
            && is_default(&(group.scoring, group.on_reject, on_reject))
            && group.includes.len() + group.requires.len() == 0;
        if !is_plain || named.contains(&group.name) {
            groups.push(table(GroupTable {
                name: group.name.clone(),
                points: group.points.map(Amount),
                scoring: Some(group.scoring).filter(|it| !is_default(it)),
                on_reject: Some(group.on_reject).filter(|&it| it != on_reject),
                includes: some(group.includes.clone()),
                requires: some(group.requires.clone()),
                aggregator_args: some(group.aggregator_args.clone()),
                ..GroupTable::with(own)
            }));
            outer.push((&group.name, shared.or(&above), group.on_reject));
        }
    }
    let cases = problem.cases.iter().filter_map(|case| {
        let own = whole(case).where_agreeing(&inherited(&outer, &case.name).0, false);
        (own != Settings::default()).then(|| {
            table(CaseTable {
                name: Some(case.name.clone()),
                ..CaseTable::with(own)
            })
        })
    });
    ProblemFile {
        case: some(cases.collect()),
        group: some(groups),
        ..ProblemFile::with(top.clone())
    }
}

fn table<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

/// Writes the checksums of these generated cases, each named with its keys as they were read.
pub(crate) fn set_checksums(path: &Path, cases: &[(&str, &Generated, Checksum)]) -> Result<()> {
    edit::<ProblemFile>(path, |document| {
        for &(name, case, checksum) in cases {
            let table = case_table(document, name)?;
            let number = |key| {
                table
                    .get(key)
                    .and_then(Item::as_integer)
                    .map(|it| it as u64)
            };
            let is_same = number("seed").unwrap_or(0) == case.seed
                && number("size") == case.size.map(|it| it as u64);
            ensure!(
                is_same,
                "{} has just changed; run this again",
                path.display()
            );
            set(table, "checksum", checksum.to_string().into());
        }
        Ok(())
    })
}

/// Gives a problem its time limit.
pub(crate) fn set_time_limit(path: &Path, limit: Time) -> Result<()> {
    let text = toml::Value::try_from(limit)?;
    edit::<ProblemFile>(path, |document| {
        set(
            document.as_table_mut(),
            "time_limit",
            text.as_str().unwrap_or_default().into(),
        );
        Ok(())
    })
}

/// Gives the case `name` these switches.
pub(super) fn set_switches(path: &Path, name: &str, switches: &[(&str, bool)]) -> Result<()> {
    edit::<ProblemFile>(path, |document| {
        let table = case_table(document, name)?;
        switches
            .iter()
            .for_each(|&(key, value)| set(table, key, value.into()));
        Ok(())
    })
}

/// Adds those top-level keys of `problem` that the file lacks. Returns the keys whose value differs.
pub(crate) fn add_missing_keys(path: &Path, problem: &Problem) -> Result<Vec<String>> {
    let (new, mut kept) = (problem_toml(problem)?, Vec::new());
    edit::<ProblemFile>(path, |document| {
        let (own, values) = (
            document.to_string().parse::<toml::Table>()?,
            new.parse::<toml::Table>()?,
        );
        for (key, item) in new.parse::<DocumentMut>()?.iter() {
            match own.get(key) {
                Some(own) => kept.extend((*own != values[key]).then(|| key.to_owned())),
                None => document[key] = item.clone(),
            }
        }
        Ok(())
    })?;
    Ok(kept)
}

/// Changes a file in one step, and leaves the rest of it as it was saved.
pub(super) fn edit<Schema: DeserializeOwned>(
    path: &Path,
    change: impl FnOnce(&mut DocumentMut) -> Result<()>,
) -> Result<()> {
    let _turn = take_turn(path.parent().unwrap_or(path))?;
    let file = TomlFile::read(path)?;
    file.parse::<Schema>()?;
    let mut document: DocumentMut = file.text.parse()?;
    let before = document.to_string();
    change(&mut document)?;
    let (edited, saved) = (
        document.to_string(),
        std::fs::read(path).unwrap_or_default(),
    );
    let mark = if saved.starts_with("\u{feff}".as_bytes()) {
        "\u{feff}"
    } else {
        ""
    };
    let ending = if saved.contains(&b'\r') { "\r\n" } else { "\n" };
    if edited == before {
        Ok(())
    } else {
        write_atomically(path, format!("{mark}{}", edited.replace('\n', ending)))
    }
}

/// The table of the case `name`, which is added if there is none.
fn case_table<'a>(document: &'a mut DocumentMut, name: &str) -> Result<&'a mut dyn TableLike> {
    let cases = document
        .entry("case")
        .or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
    let name_at = |index: usize| {
        let stated = cases.get(index)?.get("name").and_then(Item::as_str);
        Some(stated.map_or_else(|| inline_name(index), String::from))
    };
    let names: Vec<String> = (0..).map_while(name_at).collect();
    let index = names.iter().position(|it| it == name);
    match (index, &mut *cases) {
        (None, Item::ArrayOfTables(tables)) => tables.push(Table::from_iter([("name", name)])),
        (None, Item::Value(Value::Array(tables))) => {
            tables.push(InlineTable::from_iter([("name", name)]))
        }
        _ => {}
    }
    let table = cases
        .get_mut(index.unwrap_or(names.len()))
        .and_then(Item::as_table_like_mut);
    table.context("`case` is not a list of tables")
}

/// Sets a value, and keeps the comment beside the one before.
fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
    } else {
        table.insert(key, value.into());
    }
}
