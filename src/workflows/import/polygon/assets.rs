//! The checker, interactor, validators and solutions of a Polygon package.

use std::path::PathBuf;

use anyhow::Result;

use super::Element;
use crate::build::{built_in_languages, is_header};
use crate::model::Verdict::{self, AC, MLE, OLE, PC, RE, TLE, WA};
use crate::model::{Code, Compare, Grader, Helper, Protocol, Solution, Source as Program};
use crate::workflows::import::names::file_name;
use crate::workflows::import::package::Package;
use crate::workflows::import::program::{ProgramKind, needed};
use crate::workflows::import::source::Source;

/// Where the headers go, with the programs that judge.
const FILES: &str = "files";

/// What the cases need to know of the program that judges them.
#[derive(Clone, Copy, Default)]
pub struct Checker {
    pub gives_points: bool,
    /// An older testlib would take `--group` for the name of a report.
    pub takes_group: bool,
}

/// Reads the programs that `problem` names.
pub fn read(source: &Source, problem: Element, package: &mut Package) -> Result<Checker> {
    let mut headers: Vec<&str> = vec!["files/testlib.h"];
    for resource in problem.all("files/resources/file") {
        let Some(path) = resource.attribute("path") else {
            continue;
        };
        let users = resource.all("assets/asset");
        if users
            .iter()
            .any(|asset| asset.attribute("name") == Some("solution"))
        {
            grader(source, resource, path, package)?;
        }
        headers.extend(is_header(path).then_some(path));
    }
    for path in headers.into_iter().filter(|path| source.has_file(path)) {
        package.copy(source, path, &format!("{FILES}/{}", file_name(path)))?;
    }
    let include = if package.files.keys().any(|it| it.starts_with(FILES)) {
        vec![FILES.into()]
    } else {
        Vec::new()
    };
    let mut assets = Assets {
        source,
        package,
        include,
        checker: Checker::default(),
    };

    if let Some(interactor) = problem.first("assets/interactor") {
        assets.package.problem.programs.interactor =
            assets.verdict_giver(interactor, "interactor")?;
    }
    match problem.first("assets/checker") {
        Some(checker) => assets.checker(checker)?,
        None if assets.package.problem.interactive => {}
        None => assets
            .package
            .note("the package has no checker, so tokens are compared"),
    }
    let mut foreign = Vec::new();
    for validator in [
        problem.all("assets/validators/validator"),
        problem.all("assets/validator"),
    ]
    .concat()
    {
        match assets.program(validator, FILES)? {
            Some(program) => assets
                .package
                .problem
                .programs
                .validators
                .push(testlib(program)),
            None => foreign.push(path(validator)?.into()),
        }
    }
    assets.package.note_foreign("validators", &foreign);
    assets.solutions(problem.all("assets/solutions/solution"))?;
    let testlib = source
        .has_file("files/testlib.h")
        .then(|| source.text("files/testlib.h"))
        .transpose()?;
    let takes_group = assets.package.problem.programs.checker.is_some()
        && !assets.package.problem.interactive
        && testlib.is_none_or(|it| it.contains("checker.setGroup"));
    Ok(Checker {
        takes_group,
        ..assets.checker
    })
}

/// Takes a `resource` that solutions are built with.
fn grader(source: &Source, resource: Element, path: &str, package: &mut Package) -> Result<()> {
    let types = resource.attribute("for-types").unwrap_or_default();
    let polygon_name = types.split(['.', ';']).next().unwrap_or_default();
    let language = built_in_languages()
        .into_iter()
        .find(|language| language.has_polygon_name(polygon_name));
    let Some(language) = language else {
        package.note(format!(
            "{path} was left out, as it is for solutions in no built-in language"
        ));
        return Ok(());
    };
    let file = format!("grader/{}", file_name(path));
    let grader = Grader {
        language: Some(language.name.into()),
        paths: vec![file.clone().into()],
        ..Grader::default()
    };
    package.problem.graders.push(grader);
    package.copy(source, path, &file)
}

/// The C++ standard in a `type` such as `cpp.g++17` or `cpp.gcc14-64-msys2-g++23`.
fn standard(kind: &str) -> Option<&str> {
    let year = kind
        .rsplit_once("++")
        .map(|it| it.1)
        .or(kind.strip_prefix("cpp.ms20"))?
        .get(..2)?;
    year.bytes().all(|it| it.is_ascii_digit()).then_some(year)
}

struct Assets<'a> {
    source: &'a Source,
    package: &'a mut Package,
    include: Vec<PathBuf>,
    checker: Checker,
}

impl Assets<'_> {
    /// Copies the source of `asset` into `folder`, if casebook can build it.
    fn program(&mut self, asset: Element, folder: &str) -> Result<Option<Code>> {
        let path = path(asset)?;
        let kind = asset
            .required("source")?
            .attribute("type")
            .unwrap_or_default();
        let Some(guessed) = ProgramKind::of(self.source, path)? else {
            return Ok(None);
        };
        let program_kind =
            guessed.with_stated_version(|version| (version.importing.is_polygon_version)(kind));
        let file = format!("{folder}/{}", file_name(path));
        self.package.copy(self.source, path, &file)?;
        Ok(Some(Code::Source(Program {
            include: self.include.clone(),
            ..program_kind.source(&file, standard(kind))
        })))
    }

    /// A checker or an interactor: a program without which there are no true verdicts.
    fn verdict_giver(&mut self, asset: Element, role: &str) -> Result<Option<Helper>> {
        let path = path(asset)?;
        let Some(program) = self.program(asset, FILES)? else {
            self.package.cannot_build(role, path);
            return Ok(None);
        };
        let text = self.source.text(path)?;
        if ["quitpi(", "_pc("].iter().any(|call| calls(&text, call)) {
            self.package.cannot_judge(format!(
                "the {role} gives partial scores on a scale that the package does not state"
            ));
        }
        self.checker.gives_points |= ["quitp(", "quit(_points", "quitf(_points"]
            .iter()
            .any(|call| calls(&text, call));
        Ok(Some(needed(testlib(program))))
    }

    fn checker(&mut self, checker: Element) -> Result<()> {
        // The commonest stock checker is casebook's own comparison, which needs no compiler.
        // After an interactor, though, a checker reads what the interactor wrote.
        if checker.attribute("name") == Some("std::wcmp.cpp") && !self.package.problem.interactive {
            self.package
                .problem
                .settings
                .set_comparison(Compare::Tokens.into());
        } else {
            self.package.problem.programs.checker = self.verdict_giver(checker, "checker")?;
        }
        Ok(())
    }

    fn solutions(&mut self, mut solutions: Vec<Element>) -> Result<()> {
        solutions.sort_by_key(|solution| solution.attribute("tag") != Some("main"));
        let (mut foreign, mut untagged) = (Vec::new(), Vec::new());
        for solution in solutions {
            let path = path(solution)?;
            let Some(expect) = solution.attribute("tag").and_then(verdicts) else {
                untagged.push(path.into());
                continue;
            };
            // A part of the points is a way to be wrong, or else no failure.
            let (mut expect, mut allow) = (expect.to_vec(), Vec::new());
            if expect.contains(&WA) {
                &mut expect
            } else {
                &mut allow
            }
            .extend(self.checker.gives_points.then_some(PC));
            match self.program(solution, "solutions")? {
                Some(program) => self
                    .package
                    .problem
                    .programs
                    .solutions
                    .push(Solution::new(file_name(path), program).expecting(expect, allow)),
                None => foreign.push(path.into()),
            }
        }
        self.package.note_foreign("solutions", &foreign);
        self.package.note_all(
            "solutions left out, as their tag promises no verdict",
            &untagged,
        );
        Ok(())
    }
}

fn path(asset: Element<'_>) -> Result<&str> {
    let source = asset.required("source")?;
    source
        .attribute("path")
        .ok_or_else(|| source.error("expected a `path` in this element"))
}

fn testlib(program: Code) -> Helper {
    Helper::new(program, Some(Protocol::Testlib))
}

/// Whether `call` occurs in `text`, and not merely as the end of a longer name.
fn calls(text: &str, call: &str) -> bool {
    text.match_indices(call)
        .any(|(at, _)| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_'))
}

fn verdicts(tag: &str) -> Option<&'static [Verdict]> {
    Some(match tag {
        "main" | "accepted" => &[AC],
        "wrong-answer" | "presentation-error" => &[WA],
        "time-limit-exceeded" => &[TLE],
        "memory-limit-exceeded" => &[MLE],
        "time-limit-exceeded-or-accepted" => &[AC, TLE],
        "time-limit-exceeded-or-memory-limit-exceeded" => &[TLE, MLE],
        "rejected" => &[WA, TLE, MLE, OLE, RE],
        _ => return None,
    })
}
