//! Writes `problem.toml`: a new one from the model, or single keys into the user's own.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::schema::{
    CaseTable, FORMAT, Format, GroupTable, JudgeTable, ProblemFile, SolutionTable, Verdicts,
    inline_name,
};
use super::toml_file::TomlFile;
use crate::model::units::Amount;
use crate::model::{Case, Checksum, Generated, Helper, Problem, Settings};
use crate::support::files::{take_turn, write_atomically};
use crate::support::text::is_within;

/// The `problem.toml` of a problem whose paths are relative to its case directory.
pub(crate) fn problem_toml(problem: &Problem) -> Result<String> {
    let programs = &problem.programs;
    let judge = |helper: &Helper| {
        let source = helper.code.source()?.clone();
        let (file, language, include, flags) =
            (source.path, source.language, some(source.include), some(source.flags));
        Some(table(JudgeTable {
            file,
            language,
            include,
            flags,
            protocol: helper.protocol?,
            args: some(helper.args.clone()),
        }))
    };
    let solutions = programs.solutions.iter().filter_map(|solution| {
        let (source, expectation) = (solution.code.source()?.clone(), solution.expectation.clone());
        let (file, language, include, flags) =
            (source.path, source.language, some(source.include), some(source.flags));
        let [expect, allow] =
            [expectation.expect, expectation.allow].map(|it| some(it).map(Verdicts));
        let (name, max_size) = (Some(solution.name.clone()), solution.max_size);
        Some(table(SolutionTable { file, language, include, flags, name, expect, allow, max_size }))
    });
    Ok(toml::to_string(&ProblemFile {
        format: Some(Format(FORMAT)),
        title: problem.title.clone(),
        url: problem.url.clone(),
        tags: some(problem.tags.clone()),
        edition: problem.edition,
        interactive: problem.interactive.then_some(true),
        unsupported: problem.unsupported.clone().map(|(why, _)| table(why)),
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
        let cases =
            problem.cases.iter().filter(|case| folder.is_none_or(|it| is_within(&case.name, it)));
        cases.map(whole).reduce(|shared, next| shared.where_agreeing(&next, true))
    };
    let top = shared(None).unwrap_or_default().or(&problem.settings);
    let (mut outer, mut groups) = (Vec::<(&str, Settings)>::new(), Vec::new());
    let inherited = |outer: &[(&str, Settings)], name: &str| {
        outer.iter().rfind(|(group, _)| is_within(name, group)).map_or(&top, |it| &it.1).clone()
    };
    for group in &problem.groups {
        let Some(shared) = shared(Some(&group.name)) else { continue };
        let above = inherited(&outer, &group.name);
        let (own, points) = (shared.where_agreeing(&above, false), group.points.map(Amount));
        if points.is_some() || own != Settings::default() {
            groups.push(table(GroupTable {
                name: group.name.clone(),
                points,
                ..GroupTable::with(own)
            }));
            outer.push((&group.name, shared.or(&above)));
        }
    }
    let cases = problem.cases.iter().filter_map(|case| {
        let own = whole(case).where_agreeing(&inherited(&outer, &case.name), false);
        (own != Settings::default())
            .then(|| table(CaseTable { name: Some(case.name.clone()), ..CaseTable::with(own) }))
    });
    ProblemFile {
        case: some(cases.collect()),
        group: some(groups),
        ..ProblemFile::with(top.clone())
    }
}

fn some<T>(list: Vec<T>) -> Option<Vec<T>> {
    Some(list).filter(|list| !list.is_empty())
}

fn table<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

/// Writes the checksums of these generated cases, each named with its keys as they were read.
pub(crate) fn set_checksums(path: &Path, cases: &[(&str, &Generated, Checksum)]) -> Result<()> {
    edit::<ProblemFile>(path, |document| {
        for &(name, case, checksum) in cases {
            let table = case_table(document, name)?;
            let number = |key| table.get(key).and_then(Item::as_integer).map(|it| it as u64);
            let is_same =
                (number("seed"), number("size")) == (Some(case.seed), Some(case.size as u64));
            ensure!(is_same, "{} has just changed; run this again", path.display());
            set(table, "checksum", checksum.to_string().into());
        }
        Ok(())
    })
}

/// Gives the case `name` these switches.
pub(super) fn set_switches(path: &Path, name: &str, switches: &[(&str, bool)]) -> Result<()> {
    edit::<ProblemFile>(path, |document| {
        let table = case_table(document, name)?;
        switches.iter().for_each(|&(key, value)| set(table, key, value.into()));
        Ok(())
    })
}

/// Adds those top-level keys of `problem` that the file lacks. Returns the keys whose value differs.
pub(crate) fn add_missing_keys(path: &Path, problem: &Problem) -> Result<Vec<String>> {
    let (new, mut kept) = (problem_toml(problem)?, Vec::new());
    edit::<ProblemFile>(path, |document| {
        let (own, values) =
            (document.to_string().parse::<toml::Table>()?, new.parse::<toml::Table>()?);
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
    let (edited, saved) = (document.to_string(), std::fs::read(path).unwrap_or_default());
    let mark = if saved.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    let ending = if saved.contains(&b'\r') { "\r\n" } else { "\n" };
    if edited == before {
        Ok(())
    } else {
        write_atomically(path, format!("{mark}{}", edited.replace('\n', ending)))
    }
}

/// The table of the case `name`, which is added if there is none.
fn case_table<'a>(document: &'a mut DocumentMut, name: &str) -> Result<&'a mut dyn TableLike> {
    let cases = document.entry("case").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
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
    let table = cases.get_mut(index.unwrap_or(names.len())).and_then(Item::as_table_like_mut);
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
