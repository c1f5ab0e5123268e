//! The validators, the custom grader and the included files of a Kattis package.

use anyhow::{Result, ensure};

use super::{Kattis, Version, code_jam};
use crate::build::{built_in_languages, is_header};
use crate::model::{Code, Grader, Helper, Protocol};
use crate::workflows::import::package::Package;
use crate::workflows::import::program::{ProgramKind, needed};

/// What judges a solution's output.
pub enum Output {
    /// The default validator, which casebook's comparison stands in for.
    Default,
    /// The package's own program.
    Custom,
}

/// Takes the output validator as the checker or the interactor.
pub fn output(kattis: &Kattis, package: &mut Package) -> Result<Output> {
    let paths = output_validators(kattis)?;
    let is_asked_for = kattis.is("custom") || kattis.is("interactive");
    if !is_asked_for && (kattis.version == Version::Legacy || paths.is_empty()) {
        package.note_all(
            "not used, as problem.yaml does not say `validation: custom`",
            &paths,
        );
        return Ok(Output::Default);
    }
    if kattis.is_code_jam {
        code_jam::judge(kattis, &paths, package)?;
        return Ok(Output::Custom);
    }
    match paths.as_slice() {
        [] => ensure!(
            package.problem.unsupported.is_some(),
            "{} asks for an output validator, but output_validator/ and output_validators/ have none",
            kattis.source.show("problem.yaml")
        ),
        [path] => match judge(kattis, path, package)?.map(needed) {
            None => package.cannot_build("output validator", path),
            judge if package.problem.interactive => package.problem.programs.interactor = judge,
            judge => package.problem.programs.checker = judge,
        },
        _ => package.cannot_judge("there are several output validators, and casebook runs one"),
    }
    Ok(Output::Custom)
}

/// `output_validator/` is itself the program, but drafts of the format put one inside it.
fn output_validators(kattis: &Kattis) -> Result<Vec<String>> {
    Ok(match kattis.list("output_validator")?.as_slice() {
        [] => programs(kattis, "output_validators")?,
        [only] if only.is_folder => vec![only.path.clone()],
        _ => vec!["output_validator".into()],
    })
}

/// Takes the input validators that casebook can build, and returns their paths.
pub fn validators(kattis: &Kattis, package: &mut Package) -> Result<Vec<String>> {
    let (mut taken, mut foreign) = (Vec::new(), Vec::new());
    for folder in ["input_validators", "input_format_validators"] {
        for path in programs(kattis, folder)? {
            match judge(kattis, &path, package)? {
                Some(validator) => {
                    package.problem.programs.validators.push(validator);
                    taken.push(path);
                }
                None => foreign.push(path),
            }
        }
    }
    package.note_foreign("validators", &foreign);
    Ok(taken)
}

/// The programs in `folder`, less the strays that real packages keep beside them.
fn programs(kattis: &Kattis, folder: &str) -> Result<Vec<String>> {
    let entries = kattis
        .list(folder)?
        .into_iter()
        .filter(|entry| !is_header(&entry.name) && !entry.name.starts_with("README"));
    Ok(entries.map(|entry| entry.path).collect())
}

pub fn judge(kattis: &Kattis, path: &str, package: &mut Package) -> Result<Option<Helper>> {
    let source = kattis.source;
    let Some(language) = ProgramKind::of(source, path)? else {
        return Ok(None);
    };
    if let Some((folder, _)) = path.rsplit_once('/').filter(|_| !source.has_folder(path)) {
        for header in kattis
            .list(folder)?
            .iter()
            .filter(|entry| is_header(&entry.name))
        {
            package.copy(source, &header.path, &header.path)?;
        }
    }
    package.copy(source, path, path)?;
    let (time_limit, memory_limit) = kattis.validation_limits()?;
    let code = Code::Source(language.source(path, kattis.cpp_standard()));
    Ok(Some(Helper {
        time_limit,
        memory_limit,
        ..Helper::new(code, Some(Protocol::Kattis))
    }))
}

/// Takes the custom grader as the aggregator. False if there is not just one that can be built.
pub fn aggregator(kattis: &Kattis, package: &mut Package) -> Result<bool> {
    if let [path] = &programs(kattis, "graders")?[..] {
        package.problem.programs.aggregator = judge(kattis, path, package)?.map(needed);
    }
    Ok(package.problem.programs.aggregator.is_some())
}

/// Takes each folder of `include/` as a grader.
pub fn includes(kattis: &Kattis, package: &mut Package) -> Result<()> {
    let mut foreign = Vec::new();
    for entry in kattis.list("include")? {
        let language = match entry.name.as_str() {
            _ if !entry.is_folder => None,
            "default" => Some(None),
            kattis_name => built_in_languages()
                .into_iter()
                .find(|language| language.kattis_name() == kattis_name)
                .map(|language| Some(language.name)),
        };
        match language {
            Some(_) if kattis.source.walk(&entry.path)?.is_empty() => {}
            Some(language) => {
                package.copy(kattis.source, &entry.path, &entry.path)?;
                let (language, paths) = (language.map(Into::into), vec![entry.path.into()]);
                package.problem.graders.push(Grader {
                    language,
                    paths,
                    ..Grader::default()
                });
            }
            None => foreign.push(entry.path),
        }
    }
    package.note_all("left out, as they are for no built-in language", &foreign);
    Ok(())
}
