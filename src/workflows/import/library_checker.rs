//! Reads a problem of Library Checker, once its `generate.py` has made `in/` and `out/`.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use toml::Spanned;

use super::limits::{self, TIME_RANGE};
use super::names::{extension, file_name, stem};
use super::package::Package;
use super::program::{ProgramKind, needed};
use super::source::Source;
use super::strays;
use crate::build::is_header;
use crate::model::units::Memory;
use crate::model::{self, Case, Code, Helper, Protocol, Solution, Verdict};

/// Where the programs go. They keep their places in it, since they include `../params.h`.
const PROGRAMS: &str = "programs";

const GENERATE: &str = "run `./generate.py -p NAME` in the problem's repository first";

/// `info.toml`.
#[derive(Deserialize)]
struct Info {
    title: Option<String>,
    timelimit: Option<Spanned<f64>>,
    checker: Option<String>,
    verifier: Option<String>,
    #[serde(default)]
    tests: Vec<Tests>,
    #[serde(default)]
    solutions: Vec<Listed>,
}

#[derive(Deserialize)]
struct Tests {
    name: String,
    number: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    name: String,
    expect: Option<Failure>,
    allow_wa: bool,
    allow_re: bool,
    allow_tle: bool,
    /// The solution is only a function, which `grader/grader.cpp` calls.
    function: bool,
}

#[allow(clippy::upper_case_acronyms, reason = "they are spelt so in the file")]
#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Failure {
    WA,
    RE,
    TLE,
}

impl Failure {
    fn verdicts(self) -> &'static [Verdict] {
        match self {
            Self::WA => &[Verdict::WA],
            // `generate.py` has no memory limit, so running out of memory is a crash there.
            Self::RE => &[Verdict::RE, Verdict::MLE],
            Self::TLE => &[Verdict::TLE],
        }
    }
}

/// The repository's shared headers, if `problem` is one of its `CATEGORY/NAME` folders.
pub fn common_beside(problem: &Source) -> Option<Source> {
    let common = problem.root().ancestors().nth(2)?.join("common");
    Source::open(&common, &common)
        .ok()
        .filter(|common| common.has_file("testlib.h"))
}

/// Reads the problem. `common` is the repository's folder of headers, where that was found.
pub fn read(source: &Source, common: Option<&Source>) -> Result<Package> {
    let text = source.text("info.toml")?;
    let error = |offset: usize, message: &str| {
        let line = text
            .bytes()
            .take(offset)
            .filter(|&byte| byte == b'\n')
            .count()
            + 1;
        anyhow!("{}:{line}: {message}", source.show("info.toml"))
    };
    let info: Info = toml::from_str(&text)
        .map_err(|it| error(it.span().map_or(0, |span| span.start), it.message()))?;
    let stated = info.timelimit.as_ref().map(|seconds| {
        limits::time(*seconds.get_ref())
            .ok_or_else(|| error(seconds.span().start, &format!("expected {TIME_RANGE}")))
    });

    let mut package = Package::new("Library Checker");
    package.problem.title = info.title.clone();
    package.limit_time(stated.transpose()?, Package::USUAL_TIME_LIMIT);
    package.problem.settings.memory_limit = Some(Memory(1 << 30));
    cases(source, &info, &mut package)?;
    let include = headers(source, common, &mut package)?;

    let judge = |package: &mut Package, path: &str| -> Result<Option<Helper>> {
        let Some(language) = ProgramKind::of(source, path)? else {
            return Ok(None);
        };
        let has_testlib = package
            .files
            .keys()
            .any(|name| file_name(name) == "testlib.h");
        ensure!(
            has_testlib || !source.text(path)?.contains("testlib.h"),
            "{} needs testlib.h; copy the repository's common/ folder into the problem's",
            source.show(path)
        );
        let file = format!("{PROGRAMS}/{path}");
        package.copy(source, path, &file)?;
        Ok(Some(needed(Helper::new(
            code(language, &file, &include),
            Some(Protocol::Testlib),
        ))))
    };
    let checker = info.checker.as_deref().unwrap_or("checker.cpp");
    package.problem.programs.checker = judge(&mut package, checker)?;
    if package.problem.programs.checker.is_none() {
        package.cannot_build("checker", checker);
    }
    let verifier = info.verifier.as_deref().unwrap_or("verifier.cpp");
    if source.has_file(verifier) {
        match judge(&mut package, verifier)? {
            Some(validator) => package.problem.programs.validators.push(validator),
            None => package.note_foreign("validators", &[verifier.into()]),
        }
    }
    solutions(source, &info, &include, &mut package)?;
    Ok(package)
}

/// The program at `file`, built as `generate.py` builds it.
fn code(language: ProgramKind, file: &str, include: &[String]) -> Code {
    let include = include.iter().map(Into::into).collect();
    Code::Source(model::Source {
        include,
        ..language.source(file, Some("17"))
    })
}

fn cases(source: &Source, info: &Info, package: &mut Package) -> Result<()> {
    let generated = |path: String| {
        ensure!(
            source.has_file(&path),
            "{} is missing; {GENERATE}",
            source.show(&path)
        );
        source.file(&path)
    };
    for tests in &info.tests {
        for index in 0..tests.number {
            generated(format!("in/{}_{index:02}.in", stem(&tests.name)))?;
        }
    }
    let mut left: BTreeSet<_> = source
        .walk("in")?
        .into_iter()
        .chain(source.walk("out")?)
        .collect();
    for input in source.walk("in")? {
        if let Some(name) = input["in/".len()..].strip_suffix(".in") {
            let answer = format!("out/{name}.out");
            left.remove(&input);
            left.remove(&answer);
            package.problem.cases.push(Case::new(
                name.into(),
                source.file(&input)?,
                Some(generated(answer)?),
            ));
        }
    }
    let (orphans, others): (Vec<_>, _) = left
        .into_iter()
        .partition(|path| path.starts_with("out/") && extension(path) == "out");
    strays::refuse_answers(source, &orphans)?;
    strays::note(package, others);
    ensure!(
        !package.problem.cases.is_empty(),
        "{} has no cases; {GENERATE}",
        source.show("in")
    );
    Ok(())
}

/// Copies every header that a program may include, and returns the folders to search.
fn headers(source: &Source, common: Option<&Source>, package: &mut Package) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for entry in source.list("")? {
        match entry.name.as_str() {
            "gen" | "in" | "out" => {}
            _ if entry.is_folder => paths.extend(source.walk(&entry.path)?),
            _ => paths.push(entry.path),
        }
    }
    for path in paths.iter().filter(|path| is_header(path)) {
        package.copy(source, path, &format!("{PROGRAMS}/{path}"))?;
    }
    let shared = format!("{PROGRAMS}/common");
    if let Some(common) = common.filter(|_| !source.has_folder("common")) {
        for path in common.walk("")?.iter().filter(|path| is_header(path)) {
            package.copy(common, path, &format!("{shared}/{path}"))?;
        }
    }
    let has_shared = package
        .files
        .keys()
        .any(|name| name.starts_with(&format!("{shared}/")));
    Ok(has_shared
        .then_some(shared)
        .into_iter()
        .chain([PROGRAMS.into()])
        .collect())
}

fn solutions(
    source: &Source,
    info: &Info,
    include: &[String],
    package: &mut Package,
) -> Result<()> {
    let model = Listed {
        name: "correct.cpp".into(),
        ..Listed::default()
    };
    let others = info
        .solutions
        .iter()
        .filter(|listed| listed.name != model.name);
    let mut foreign = Vec::new();
    for listed in source
        .has_file("sol/correct.cpp")
        .then_some(&model)
        .into_iter()
        .chain(others)
    {
        let path = format!("sol/{}", listed.name);
        let Some(language) = ProgramKind::of(source, &path)? else {
            foreign.push(path);
            continue;
        };
        let file = if listed.function {
            let folder = format!("{PROGRAMS}/{}_with_grader", stem(&path));
            package.copy(source, "grader", &folder)?;
            package.copy(source, &path, &format!("{folder}/{}", file_name(&path)))?;
            folder
        } else {
            let file = format!("{PROGRAMS}/{path}");
            package.copy(source, &path, &file).map(|()| file)?
        };
        let allowed = [
            (listed.allow_wa, Failure::WA),
            (listed.allow_re, Failure::RE),
            (listed.allow_tle, Failure::TLE),
        ];
        let allowed = allowed
            .iter()
            .filter(|(set, kind)| *set && listed.expect != Some(*kind));
        let allowed = allowed.flat_map(|(_, kind)| kind.verdicts()).copied();
        let (expect, allow) = match listed.expect {
            Some(failure) => (failure.verdicts().to_vec(), allowed.collect()),
            None => (
                [Verdict::AC].into_iter().chain(allowed).collect(),
                Vec::new(),
            ),
        };
        package.problem.programs.solutions.push(
            Solution::new(&listed.name, code(language, &file, include)).expecting(expect, allow),
        );
    }
    package.note_foreign("solutions", &foreign);
    Ok(())
}
