//! The checker, interactor, validators and solutions of a Polygon package.

use anyhow::Result;

use super::Element;
use crate::build::is_header;
use crate::model::Verdict::{self, AC, MLE, OLE, RE, TLE, WA};
use crate::model::{Code, Compare, Helper, Protocol, Solution};
use crate::workflows::import::names::file_name;
use crate::workflows::import::package::Package;
use crate::workflows::import::program::{Language, code};
use crate::workflows::import::source::Source;

/// Where the headers go, with the programs that judge.
const FILES: &str = "files";

/// Reads the programs that `problem` names.
pub fn read(source: &Source, problem: Element, package: &mut Package) -> Result<()> {
    let mut headers: Vec<&str> = vec!["files/testlib.h"];
    for resource in problem.all("files/resources/file") {
        let Some(path) = resource.attribute("path") else { continue };
        let users = resource.all("assets/asset");
        if users.iter().any(|asset| asset.attribute("name") == Some("solution")) {
            package.cannot_judge("solutions are built together with the package's grader");
        }
        headers.extend(is_header(path).then_some(path));
    }
    for path in headers.into_iter().filter(|path| source.has_file(path)) {
        package.copy(source, path, &format!("{FILES}/{}", file_name(path)))?;
    }
    let include = if package.files.is_empty() { Vec::new() } else { vec![FILES.into()] };
    let mut assets = Assets { source, package, include };

    if let Some(interactor) = problem.first("assets/interactor") {
        assets.package.problem.programs.interactor =
            assets.verdict_giver(interactor, "interactor")?;
    }
    match problem.first("assets/checker") {
        Some(checker) => assets.checker(checker)?,
        None if assets.package.problem.interactive => {}
        None => assets.package.note("the package has no checker, so tokens are compared"),
    }
    let mut foreign = Vec::new();
    for validator in
        [problem.all("assets/validators/validator"), problem.all("assets/validator")].concat()
    {
        match assets.program(validator, FILES)? {
            Some(program) => assets.package.problem.programs.validators.push(testlib(program)),
            None => foreign.push(path(validator)?.into()),
        }
    }
    assets.package.note_foreign("validators", &foreign);
    assets.solutions(problem.all("assets/solutions/solution"))
}

struct Assets<'a> {
    source: &'a Source,
    package: &'a mut Package,
    include: Vec<String>,
}

impl Assets<'_> {
    /// Copies the source of `asset` into `folder`, if casebook can build it.
    fn program(&mut self, asset: Element, folder: &str) -> Result<Option<Code>> {
        let path = path(asset)?;
        let kind = asset.required("source")?.attribute("type").unwrap_or_default();
        if matches!(kind, "python.2" | "python.pypy2") || Language::of(self.source, path)?.is_none()
        {
            return Ok(None);
        }
        let file = format!("{folder}/{}", file_name(path));
        self.package.copy(self.source, path, &file).map(|()| Some(code(&file, &self.include)))
    }

    /// A checker or an interactor: a program without which there are no true verdicts.
    fn verdict_giver(&mut self, asset: Element, role: &str) -> Result<Option<Helper>> {
        let path = path(asset)?;
        let Some(program) = self.program(asset, FILES)? else {
            self.package.cannot_build(role, path);
            return Ok(None);
        };
        let text = self.source.text(path)?;
        if ["quitp(", "quitpi(", "_pc(", "quit(_points", "quitf(_points"]
            .iter()
            .any(|call| calls(&text, call))
        {
            self.package.cannot_judge(format!("the {role} gives partial scores"));
        }
        Ok(Some(testlib(program)))
    }

    fn checker(&mut self, checker: Element) -> Result<()> {
        // The commonest stock checker is casebook's own comparison, which needs no compiler.
        // After an interactor, though, a checker reads what the interactor wrote.
        if checker.attribute("name") == Some("std::wcmp.cpp") && !self.package.problem.interactive {
            self.package.problem.settings.set_comparison(Compare::Tokens.into());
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
            match self.program(solution, "solutions")? {
                Some(program) => self.package.problem.programs.solutions.push(
                    Solution::new(file_name(path), program).expecting(expect.into(), Vec::new()),
                ),
                None => foreign.push(path.into()),
            }
        }
        self.package.note_foreign("solutions", &foreign);
        self.package.note_all("solutions left out, as their tag promises no verdict", &untagged);
        Ok(())
    }
}

fn path(asset: Element<'_>) -> Result<&str> {
    let source = asset.required("source")?;
    source.attribute("path").ok_or_else(|| source.error("expected a `path` in this element"))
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
