//! The output validator and the input validators of a Kattis package.

use anyhow::{Result, ensure};

use super::{Kattis, Version};
use crate::build::is_header;
use crate::model::{Code, Helper, Protocol};
use crate::workflows::import::package::Package;
use crate::workflows::import::program::Language;

/// What judges a solution's output.
pub enum Output {
    /// The default validator, which casebook's comparison stands in for.
    Default,
    /// The package's own programs, at these paths.
    Custom(Vec<String>),
}

/// Takes the output validator as the checker or the interactor.
pub fn output(kattis: &Kattis, package: &mut Package) -> Result<Output> {
    let paths = output_validators(kattis)?;
    let is_asked_for = kattis.is("custom") || kattis.is("interactive");
    if !is_asked_for && (kattis.version == Version::Legacy || paths.is_empty()) {
        package.note_all("not used, as problem.yaml does not say `validation: custom`", &paths);
        return Ok(Output::Default);
    }
    if kattis.is_code_jam {
        package.cannot_judge("a Code Jam custom judge follows no protocol that casebook knows");
        return Ok(Output::Custom(paths));
    }
    match paths.as_slice() {
        [] => ensure!(
            package.problem.unsupported.is_some(),
            "{} asks for an output validator, but output_validator/ and output_validators/ have none",
            kattis.source.show("problem.yaml")
        ),
        [path] => match judge(kattis, path, package)? {
            None => package.cannot_build("output validator", path),
            judge if package.problem.interactive => package.problem.programs.interactor = judge,
            judge => package.problem.programs.checker = judge,
        },
        _ => package.cannot_judge("there are several output validators, and casebook runs one"),
    }
    Ok(Output::Custom(paths))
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

fn judge(kattis: &Kattis, path: &str, package: &mut Package) -> Result<Option<Helper>> {
    let source = kattis.source;
    if Language::of(source, path)?.is_none() {
        return Ok(None);
    }
    if let Some((folder, _)) = path.rsplit_once('/').filter(|_| !source.has_folder(path)) {
        for header in kattis.list(folder)?.iter().filter(|entry| is_header(&entry.name)) {
            package.copy(source, &header.path, &header.path)?;
        }
    }
    package.copy(source, path, path)?;
    Ok(Some(Helper::new(Code::at(path), Some(Protocol::Kattis))))
}
