//! Reads a folder of cases: that of online-judge-tools, or one in any layout that the runner knows.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use super::names::{extension, file_name};
use super::package::{Package, some_of};
use super::source::Source;
use super::{DESCRIPTIONS, strays};
use crate::archive::layout;
use crate::model::{Case, Compare};

/// Whether there is a `NAME.in` where oj keeps them: in `test`, or in the package itself.
pub fn recognise(source: &Source) -> Result<bool> {
    let mut entries = source.list("test")?.into_iter().chain(source.list("")?);
    Ok(entries.any(|entry| !entry.is_folder && extension(&entry.name).eq_ignore_ascii_case("in")))
}

/// Reads the cases at any depth, if there are any.
pub fn read(source: &Source) -> Result<Option<Package>> {
    let is_oj = recognise(source)?;
    let mut package = Package::new(if is_oj { "oj" } else { "folder of cases" });
    let (mut left, mut skip) = (BTreeSet::new(), Vec::new());
    // oj's folder is also where the user works, so it may hold builds and links to libraries.
    for entry in source.list("")? {
        if source.has_file(&format!("{}/CACHEDIR.TAG", entry.path)) {
            skip.push(source.root().join(&entry.path));
        } else if !entry.is_folder {
            left.insert(entry.path);
        } else if is_oj && entry.name != "test" && source.enter(&entry.path).is_err() {
            package.note(format!(
                "{} was left out, as it leads outside the package",
                entry.path
            ));
            skip.push(source.root().join(&entry.path));
        } else {
            left.extend(source.walk(&entry.path)?);
        }
    }
    let described = left
        .iter()
        .filter(|path| DESCRIPTIONS.contains(&file_name(path)));
    let inner: Vec<_> = described
        .filter_map(|path| Some(path.rsplit_once('/')?.0.into()))
        .collect();
    ensure!(
        inner.is_empty(),
        "{} holds packages; give one of {}, after unpacking them if they are in a zip",
        source.show(""),
        some_of(&inner)
    );

    let (found, errors) = layout::scan(source.root(), &skip);
    if let Some(error) = errors.into_iter().next() {
        bail!(error.within(source.root()));
    }
    if found.values().all(|files| files.inputs.is_empty()) {
        return Ok(None);
    }
    let orphans = found.values().filter(|files| files.inputs.is_empty());
    let orphans = orphans
        .flat_map(|files| &files.answers)
        .map(|path| source.relative(path));
    strays::refuse_answers(source, &orphans.collect::<Vec<_>>())?;

    let prefix = if found.keys().all(|name| name.starts_with("test/")) {
        "test/"
    } else {
        ""
    };
    for (name, files) in found {
        for path in files.inputs.iter().chain(&files.answers) {
            left.remove(&source.relative(path));
        }
        let (input, answer) = strays::pair(source, files)?;
        let answer = answer.map(|path| source.file(&path)).transpose()?;
        package.problem.cases.push(Case::new(
            name[prefix.len()..].into(),
            source.file(&input)?,
            answer,
        ));
    }
    left.retain(|path| !layout::is_compiled(&source.root().join(path)));
    strays::note(&mut package, left);
    package.limit_time(None, Package::USUAL_TIME_LIMIT);
    if is_oj {
        package
            .problem
            .settings
            .set_comparison(Compare::Exact.into());
        package.note(
            "outputs are compared exactly, as `oj test` does; \
             `compare = \"tokens\"` in problem.toml would ignore whitespace",
        );
    }
    Ok(Some(package))
}
