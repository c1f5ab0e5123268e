//! The validators, the custom grader and the included files of a Kattis package.
//!
//! The format and casebook have different words for these programs:
//!
//! | Kattis           | casebook              |
//! |------------------|-----------------------|
//! | output validator | checker or interactor |
//! | input validator  | validator             |
//! | custom grader    | aggregator            |
//! | included files   | grader                |

use anyhow::{Result, ensure};

use super::{Kattis, Version, code_jam};
use crate::build::{built_in_languages, is_header};
use crate::model::{Code, Grader, Helper, Protocol};
use crate::workflows::import::package::Package;
use crate::workflows::import::program::{ProgramKind, needed};

/// What judges a solution's output.
#[derive(PartialEq, Eq)]
pub(super) enum OutputValidator {
    /// The format's default validator. casebook's own comparison takes its place.
    Default,
    /// The package's own program.
    Custom,
}

/// Adds the package's output validator to `package` as the checker or the interactor, if the
/// problem uses such a program. Returns which kind of validator the problem uses.
pub(super) fn add_output_validator(
    kattis: &Kattis,
    package: &mut Package,
) -> Result<OutputValidator> {
    let paths = find_output_validators(kattis)?;

    // A legacy package has to ask for its validator. In 2025-09 it is enough to have the program.
    let is_asked_for = kattis.has_kind("custom") || kattis.has_kind("interactive");
    if !is_asked_for && (kattis.version == Version::Legacy || paths.is_empty()) {
        package.note_all(
            "these output validators are not used, because problem.yaml does not say \
             `validation: custom`",
            &paths,
        );
        return Ok(OutputValidator::Default);
    }

    if kattis.is_code_jam {
        code_jam::add_custom_judge(kattis, &paths, package)?;
        return Ok(OutputValidator::Custom);
    }

    match paths.as_slice() {
        // A missing validator does no harm to a problem that will not be judged anyway.
        [] => ensure!(
            package.problem.unsupported.is_some(),
            "{} asks for an output validator, but there is none in output_validator/ or \
             output_validators/",
            kattis.source.display_path("problem.yaml")
        ),
        [path] => add_checker_or_interactor(kattis, path, package)?,
        _ => package
            .cannot_judge("there are several output validators, but casebook supports only one"),
    }
    Ok(OutputValidator::Custom)
}

/// Makes the output validator at `path` the interactor of an interactive problem, or else the
/// checker. If casebook cannot build the validator, the problem is marked as unsupported.
fn add_checker_or_interactor(kattis: &Kattis, path: &str, package: &mut Package) -> Result<()> {
    let Some(validator) = copy_helper(kattis, path, package)? else {
        package.cannot_build("output validator", path);
        return Ok(());
    };
    if package.problem.interactive {
        package.problem.programs.interactor = Some(needed(validator));
    } else {
        package.problem.programs.checker = Some(needed(validator));
    }
    Ok(())
}

/// Returns the paths of the package's output validators, wherever its version of the format puts
/// them.
fn find_output_validators(kattis: &Kattis) -> Result<Vec<String>> {
    match kattis.list("output_validator")?.as_slice() {
        // The legacy format has a folder of programs, whose name is in the plural.
        [] => list_programs(kattis, "output_validators"),
        // Drafts of 2025-09 put the program's folder inside `output_validator/`.
        [only_entry] if only_entry.is_folder => Ok(vec![only_entry.path.clone()]),
        // In 2025-09, `output_validator/` is itself the program.
        _ => Ok(vec!["output_validator".into()]),
    }
}

/// Adds the input validators that casebook can build to `package`, and returns their paths. The
/// other input validators are named in a note.
pub(super) fn add_input_validators(kattis: &Kattis, package: &mut Package) -> Result<Vec<String>> {
    let mut added_paths = Vec::new();
    let mut unbuildable_paths = Vec::new();
    for folder in ["input_validators", "input_format_validators"] {
        for path in list_programs(kattis, folder)? {
            match copy_helper(kattis, &path, package)? {
                Some(validator) => {
                    package.problem.programs.validators.push(validator);
                    added_paths.push(path);
                }
                None => unbuildable_paths.push(path),
            }
        }
    }
    package.note_foreign("validators", &unbuildable_paths);
    Ok(added_paths)
}

/// Returns the paths of the programs in `folder`. Real packages also keep headers and a README
/// there, which are left out.
fn list_programs(kattis: &Kattis, folder: &str) -> Result<Vec<String>> {
    let paths = kattis
        .list(folder)?
        .into_iter()
        .filter(|entry| !is_header(&entry.name) && !entry.name.starts_with("README"))
        .map(|entry| entry.path)
        .collect();
    Ok(paths)
}

/// Copies the validator or custom grader at `path` into `package`, and returns how to build and
/// call the program. Returns `None`, and copies nothing, if casebook cannot build the program.
pub(super) fn copy_helper(
    kattis: &Kattis,
    path: &str,
    package: &mut Package,
) -> Result<Option<Helper>> {
    let source = kattis.source;
    let Some(kind) = ProgramKind::detect(source, path)? else {
        return Ok(None);
    };

    // A program that is a single file may include the headers that lie beside it.
    if !source.has_folder(path)
        && let Some((folder, _file_name)) = path.rsplit_once('/')
    {
        for entry in kattis.list(folder)? {
            if is_header(&entry.name) {
                package.copy(source, &entry.path, &entry.path)?;
            }
        }
    }
    package.copy(source, path, path)?;

    let (time_limit, memory_limit) = kattis.validation_limits()?;
    let code = Code::Source(kind.source(path, kattis.cpp_standard()));
    Ok(Some(Helper {
        time_limit,
        memory_limit,
        ..Helper::new(code, Some(Protocol::Kattis))
    }))
}

/// Adds the custom grader in `graders/` to `package` as the aggregator. Returns `false` unless the
/// folder holds exactly one program, and casebook can build that program.
pub(super) fn add_custom_grader(kattis: &Kattis, package: &mut Package) -> Result<bool> {
    if let [path] = list_programs(kattis, "graders")?.as_slice() {
        package.problem.programs.aggregator = copy_helper(kattis, path, package)?.map(needed);
    }
    Ok(package.problem.programs.aggregator.is_some())
}

/// Adds each folder of `include/` to `package` as a grader: files that solutions are built with.
/// A folder is named after a language, or is `default` and serves every other language.
pub(super) fn add_included_files(kattis: &Kattis, package: &mut Package) -> Result<()> {
    let mut left_out = Vec::new();
    for entry in kattis.list("include")? {
        let language = built_in_languages()
            .into_iter()
            .find(|language| language.kattis_name() == entry.name);
        let has_known_name = language.is_some() || entry.name == "default";
        if !entry.is_folder || !has_known_name {
            left_out.push(entry.path);
            continue;
        }
        if kattis.source.walk(&entry.path)?.is_empty() {
            continue;
        }

        package.copy(kattis.source, &entry.path, &entry.path)?;
        package.problem.graders.push(Grader {
            language: language.map(|language| language.name.into()),
            paths: vec![entry.path.into()],
            ..Grader::default()
        });
    }
    package.note_all(
        "these included files were left out, because they are not for a built-in language",
        &left_out,
    );
    Ok(())
}
