//! The programs of a Polygon package, which it calls assets: the checker, the interactor, the
//! validators and the solutions.

use std::path::PathBuf;

use anyhow::Result;

use super::element::Element;
use crate::build::{LanguageDefinition, built_in_languages, is_header};
use crate::model::Verdict::{self, AC, MLE, OLE, PC, RE, TLE, WA};
use crate::model::{Code, Compare, Grader, Helper, Protocol, Solution};
use crate::workflows::import::names::file_name;
use crate::workflows::import::package::Package;
use crate::workflows::import::program::{ProgramKind, needed};
use crate::workflows::import::source::Source;

/// The folder of the case directory for the headers, and for the programs that judge.
const FILES: &str = "files";

/// Where a package has its copy of testlib.
const TESTLIB_HEADER: &str = "files/testlib.h";

/// The calls of testlib that give a partial score on a scale that the package does not state.
const UNSCALED_SCORE_CALLS: [&str; 2] = ["quitpi(", "_pc("];

/// The calls of testlib that give points.
const POINTS_CALLS: [&str; 3] = ["quitp(", "quit(_points", "quitf(_points"];

/// What the cases need to know of the program that judges them.
#[derive(Clone, Copy)]
pub struct CheckerFeatures {
    /// Whether the checker or the interactor can give points, and not only a verdict.
    pub gives_points: bool,
    /// Whether the checker may be given `--group`. An older testlib would take that argument for
    /// the name of a report.
    pub takes_group: bool,
}

/// Copies the programs that the element `problem` names into `package`. Returns whether the checker
/// or the interactor gives points, and whether the checker takes `--group`.
pub fn read(source: &Source, problem: Element, package: &mut Package) -> Result<CheckerFeatures> {
    copy_resources(source, problem, package)?;
    let mut include_dirs = Vec::new();
    if package.files.keys().any(|path| path.starts_with(FILES)) {
        include_dirs.push(FILES.into());
    }

    let mut reader = AssetReader {
        source,
        package,
        include_dirs,
        judge_gives_points: false,
    };
    if let Some(interactor) = problem.find("assets/interactor") {
        reader.package.problem.programs.interactor = reader.copy_judge(interactor, "interactor")?;
    }
    reader.read_checker(problem)?;
    reader.read_validators(problem)?;
    reader.read_solutions(problem)?;
    let gives_points = reader.judge_gives_points;

    let testlib_knows_groups = testlib_knows_groups(source)?;
    let has_checker = package.problem.programs.checker.is_some();
    Ok(CheckerFeatures {
        gives_points,
        takes_group: has_checker && !package.problem.interactive && testlib_knows_groups,
    })
}

/// Whether the package's testlib lets a checker take `--group`. A package without a copy of testlib
/// is taken to use a recent version.
fn testlib_knows_groups(source: &Source) -> Result<bool> {
    if !source.has_file(TESTLIB_HEADER) {
        return Ok(true);
    }
    Ok(source.text(TESTLIB_HEADER)?.contains("checker.setGroup"))
}

/// Copies the headers that `problem` lists, and the files that solutions are built with.
fn copy_resources(source: &Source, problem: Element, package: &mut Package) -> Result<()> {
    let mut headers = vec![TESTLIB_HEADER];
    for resource in problem.find_all("files/resources/file") {
        let Some(path) = resource.attribute("path") else {
            continue;
        };
        let is_for_solutions = resource
            .find_all("assets/asset")
            .iter()
            .any(|asset| asset.attribute("name") == Some("solution"));
        if is_for_solutions {
            copy_grader(source, resource, path, package)?;
        }
        if is_header(path) {
            headers.push(path);
        }
    }

    for path in headers {
        if source.has_file(path) {
            package.copy(source, path, &format!("{FILES}/{}", file_name(path)))?;
        }
    }
    Ok(())
}

/// Makes the file at `path` a grader for each built-in language that its element `resource` names.
/// The user gets a note if the element names any other language, or no language.
fn copy_grader(
    source: &Source,
    resource: Element,
    path: &str,
    package: &mut Package,
) -> Result<()> {
    // The attribute is a list such as `cpp.*;c.*`. Several of its types may have one language.
    let types = resource.attribute("for-types").unwrap_or_default();
    let mut languages = Vec::new();
    let mut unknown_types = Vec::new();
    for polygon_type in types.split(';').map(str::trim) {
        if polygon_type.is_empty() {
            continue;
        }
        match language_of_type(polygon_type) {
            Some(language) if languages.contains(&language) => {}
            Some(language) => languages.push(language),
            None => unknown_types.push(polygon_type.to_owned()),
        }
    }
    if languages.is_empty() {
        package.note(format!(
            "{path} was left out, because it is not for solutions in a built-in language"
        ));
        return Ok(());
    }
    package.note_all(
        &format!("{path} is not used for these types, because they are not a built-in language"),
        &unknown_types,
    );

    let new_path = format!("grader/{}", file_name(path));
    for language in languages {
        package.problem.graders.push(Grader {
            language: Some(language.name.into()),
            paths: vec![new_path.clone().into()],
            ..Grader::default()
        });
    }
    package.copy(source, path, &new_path)
}

/// Returns the built-in language of one type in `for-types`, such as `cpp.*`, if there is one.
fn language_of_type(polygon_type: &str) -> Option<&'static LanguageDefinition> {
    let polygon_name = polygon_type.split('.').next().unwrap_or_default();
    built_in_languages()
        .into_iter()
        .find(|language| language.has_polygon_name(polygon_name))
}

/// Copies programs from `source` into `package`.
struct AssetReader<'a> {
    source: &'a Source,
    package: &'a mut Package,
    /// The folders in which every program looks for headers.
    include_dirs: Vec<PathBuf>,
    /// Whether a checker or interactor that has been read so far can give points.
    judge_gives_points: bool,
}

impl AssetReader<'_> {
    /// Copies the source file of `asset` into `folder`, and returns how to build it. Returns `None`
    /// and copies nothing if casebook cannot build the program.
    fn copy_program(&mut self, asset: Element, folder: &str) -> Result<Option<Code>> {
        let path = source_path(asset)?;
        let source_element = asset.require("source")?;
        let polygon_type = source_element.attribute("type").unwrap_or_default();
        let Some(guessed_kind) = ProgramKind::detect(self.source, path)? else {
            return Ok(None);
        };
        let kind = guessed_kind
            .with_stated_version(|version| (version.importing.is_polygon_version)(polygon_type));

        let new_path = format!("{folder}/{}", file_name(path));
        self.package.copy(self.source, path, &new_path)?;
        let mut program = kind.source(&new_path, cpp_standard(polygon_type));
        program.include = self.include_dirs.clone();
        Ok(Some(Code::Source(program)))
    }

    /// Copies a checker or an interactor, as `role` says. If casebook cannot build the program,
    /// records that the problem cannot be judged, and returns `None`.
    fn copy_judge(&mut self, asset: Element, role: &str) -> Result<Option<Helper>> {
        let path = source_path(asset)?;
        let Some(code) = self.copy_program(asset, FILES)? else {
            self.package.cannot_build(role, path);
            return Ok(None);
        };

        let text = self.source.text(path)?;
        if UNSCALED_SCORE_CALLS
            .iter()
            .any(|call| has_call(&text, call))
        {
            self.package.cannot_judge(format!(
                "the {role} gives partial scores on a scale that the package does not state"
            ));
        }
        if POINTS_CALLS.iter().any(|call| has_call(&text, call)) {
            self.judge_gives_points = true;
        }
        Ok(Some(needed(testlib_helper(code))))
    }

    /// Gives the package the checker of `problem`, or else a built-in comparison.
    fn read_checker(&mut self, problem: Element) -> Result<()> {
        let is_interactive = self.package.problem.interactive;
        let Some(checker) = problem.find("assets/checker") else {
            if !is_interactive {
                self.package
                    .note("the package has no checker, so tokens are compared");
            }
            return Ok(());
        };

        // The commonest stock checker does the same as casebook's own comparison, which needs no
        // compiler. After an interactor, though, a checker reads what the interactor wrote.
        if checker.attribute("name") == Some("std::wcmp.cpp") && !is_interactive {
            let settings = &mut self.package.problem.settings;
            settings.set_comparison(Compare::Tokens.into());
        } else {
            self.package.problem.programs.checker = self.copy_judge(checker, "checker")?;
        }
        Ok(())
    }

    /// Copies the validators of `problem`, and notes those that casebook cannot build.
    fn read_validators(&mut self, problem: Element) -> Result<()> {
        let mut validators = problem.find_all("assets/validators/validator");
        validators.extend(problem.find_all("assets/validator"));

        let mut unbuildable = Vec::new();
        for validator in validators {
            match self.copy_program(validator, FILES)? {
                Some(code) => {
                    let programs = &mut self.package.problem.programs;
                    programs.validators.push(testlib_helper(code));
                }
                None => unbuildable.push(source_path(validator)?.to_owned()),
            }
        }
        self.package.note_foreign("validators", &unbuildable);
        Ok(())
    }

    /// Copies the solutions of `problem`, each with the verdicts that its tag promises.
    fn read_solutions(&mut self, problem: Element) -> Result<()> {
        let mut assets = problem.find_all("assets/solutions/solution");
        // The main solution comes first, as `false` sorts before `true`.
        assets.sort_by_key(|asset| asset.attribute("tag") != Some("main"));

        let mut unbuildable = Vec::new();
        let mut without_verdict = Vec::new();
        for asset in assets {
            let path = source_path(asset)?;
            let Some(mut expected) = asset.attribute("tag").and_then(verdicts_of_tag) else {
                without_verdict.push(path.to_owned());
                continue;
            };
            // Partial points are one way to be wrong. A solution that is not expected to get `WA`
            // is only allowed to get them.
            let mut allowed = Vec::new();
            if self.judge_gives_points {
                if expected.contains(&WA) {
                    expected.push(PC);
                } else {
                    allowed.push(PC);
                }
            }

            let Some(code) = self.copy_program(asset, "solutions")? else {
                unbuildable.push(path.to_owned());
                continue;
            };
            let solution = Solution::new(file_name(path), code).expecting(expected, allowed);
            self.package.problem.programs.solutions.push(solution);
        }

        self.package.note_foreign("solutions", &unbuildable);
        self.package.note_all(
            "these solutions were left out, because their tags give no expected verdict",
            &without_verdict,
        );
        Ok(())
    }
}

/// Returns the path in the package of the source file of `asset`.
fn source_path(asset: Element<'_>) -> Result<&str> {
    let source = asset.require("source")?;
    source
        .attribute("path")
        .ok_or_else(|| source.error("expected a `path` in this element"))
}

/// Returns the two digits of the C++ standard in a type such as `cpp.g++17`, `cpp.ms2017` or
/// `cpp.gcc14-64-msys2-g++23`. Returns `None` if the type names no standard.
fn cpp_standard(polygon_type: &str) -> Option<&str> {
    let from_year = match polygon_type.rsplit_once("++") {
        Some((_compiler, rest)) => rest,
        None => polygon_type.strip_prefix("cpp.ms20")?,
    };
    let year = from_year.get(..2)?;
    if year.bytes().all(|byte| byte.is_ascii_digit()) {
        Some(year)
    } else {
        None
    }
}

fn testlib_helper(code: Code) -> Helper {
    Helper::new(code, Some(Protocol::Testlib))
}

/// Whether `call` occurs in the source code `text`, and not merely as the end of a longer name.
fn has_call(text: &str, call: &str) -> bool {
    let is_part_of_name = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(call)
        .any(|(start, _)| !text[..start].ends_with(is_part_of_name))
}

/// Returns the verdicts that a solution with this `tag` may get, or `None` if it promises none.
fn verdicts_of_tag(tag: &str) -> Option<Vec<Verdict>> {
    match tag {
        "main" | "accepted" => Some(vec![AC]),
        "wrong-answer" | "presentation-error" => Some(vec![WA]),
        "time-limit-exceeded" => Some(vec![TLE]),
        "memory-limit-exceeded" => Some(vec![MLE]),
        "time-limit-exceeded-or-accepted" => Some(vec![AC, TLE]),
        "time-limit-exceeded-or-memory-limit-exceeded" => Some(vec![TLE, MLE]),
        "rejected" => Some(vec![WA, TLE, MLE, OLE, RE]),
        // Tags such as `do-not-run` and `failed` promise no verdict of the solution.
        _ => None,
    }
}
