//! The checker, the graders and the official solution of a CMS task.

use anyhow::Result;

use crate::build::{built_in_languages, is_header};
use crate::model::{Code, Compare, FileName, Grader, Helper, Protocol, Solution};
use crate::workflows::import::names::{extension, file_name, stem};
use crate::workflows::import::package::Package;
use crate::workflows::import::program::{ProgramKind, needed};
use crate::workflows::import::source::Source;

/// Gives `package` the first checker in `check/` or `cor/` that casebook can build. A task without
/// a checker gets the comparison that CMS uses then.
pub fn read_checker(source: &Source, package: &mut Package) -> Result<()> {
    let mut files = source.walk("check")?;
    files.extend(source.walk("cor")?);
    if files.iter().any(|path| stem(path) == "manager") {
        package.cannot_judge(
            "the task has a `manager`, which talks to the solutions through its own pipes",
        );
    }

    let checkers: Vec<&String> = files
        .iter()
        .filter(|path| matches!(stem(path), "checker" | "correttore"))
        .collect();
    for &path in &checkers {
        let Some(kind) = ProgramKind::detect(source, path)? else {
            continue;
        };
        for header in files.iter().filter(|file| is_header(file)) {
            package.copy(source, header, header)?;
        }
        package.copy(source, path, path)?;
        let checker = Helper::new(code_at(path, kind), Some(Protocol::Cms));
        package.problem.programs.checker = Some(needed(checker));
        return Ok(());
    }

    if let Some(path) = checkers.first() {
        package.cannot_build("checker", path);
    } else {
        let settings = &mut package.problem.settings;
        settings.set_comparison(Compare::Rows.into());
    }
    Ok(())
}

/// Copies the official solution and the graders from `sol/`. The other solutions are left out,
/// because nothing says which verdicts they should get.
pub fn read_solution_folder(
    source: &Source,
    task_name: Option<&str>,
    package: &mut Package,
) -> Result<()> {
    let (headers, programs): (Vec<String>, Vec<String>) = source
        .list("sol")?
        .into_iter()
        .filter(|entry| !entry.is_folder)
        .map(|entry| entry.path)
        .partition(|path| is_header(path));

    let mut unbuildable = Vec::new();
    let mut unofficial = Vec::new();
    for path in programs {
        let Some(kind) = ProgramKind::detect(source, &path)? else {
            unbuildable.push(path);
            continue;
        };
        match stem(&path) {
            "grader" | "stub" => {
                let grader = describe_grader(&path, kind, &headers, task_name);
                if includes_headers(kind) {
                    copy_all(source, &headers, package)?;
                }
                package.copy(source, &path, &path)?;
                package.problem.graders.push(grader);
            }
            "solution" | "soluzione" => {
                copy_all(source, &headers, package)?;
                package.copy(source, &path, &path)?;
                let solution = Solution::new(file_name(&path), code_at(&path, kind));
                package.problem.programs.solutions.push(solution);
            }
            _ => unofficial.push(path),
        }
    }

    define_eval_macro(package);
    package.note_foreign("files in sol/", &unbuildable);
    package.note_all(
        "these solutions were left out, because only the official solution has an expected verdict",
        &unofficial,
    );
    Ok(())
}

/// Returns the grader whose source is at `path`. A grader in C or C++ comes with the `headers`. A
/// grader in another language expects the solution's file to be named after the task.
fn describe_grader(
    path: &str,
    kind: ProgramKind,
    headers: &[String],
    task_name: Option<&str>,
) -> Grader {
    let mut grader = Grader {
        language: kind.language().map(|language| language.name.into()),
        ..Grader::default()
    };
    if includes_headers(kind) {
        grader.paths = headers.iter().map(Into::into).collect();
    } else if let Some(task) = task_name {
        grader.solution_name = FileName::try_from(format!("{task}.{}", extension(path))).ok();
    }
    grader.paths.push(path.into());
    grader
}

/// Defines the macro `EVAL` for every solution in C or C++, as CMS does. Many solutions open their
/// files only if it is defined.
fn define_eval_macro(package: &mut Package) {
    for language in built_in_languages() {
        if language.includes_headers {
            package.problem.graders.push(Grader {
                language: Some(language.name.into()),
                flags: vec!["-DEVAL".into()],
                ..Grader::default()
            });
        }
    }
}

/// Whether programs of this `kind` include header files, as C and C++ programs do.
fn includes_headers(kind: ProgramKind) -> bool {
    kind.language()
        .is_some_and(|language| language.includes_headers)
}

/// Copies each of `paths` to the same path in the case directory.
fn copy_all(source: &Source, paths: &[String], package: &mut Package) -> Result<()> {
    for path in paths {
        package.copy(source, path, path)?;
    }
    Ok(())
}

/// Returns how to build the program at `path` in the case directory.
fn code_at(path: &str, kind: ProgramKind) -> Code {
    let cpp_standard = None;
    Code::Source(kind.source(path, cpp_standard))
}
