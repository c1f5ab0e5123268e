//! Reads a problem of Library Checker, once its `generate.py` has made `in/` and `out/`.

use std::collections::BTreeSet;

use anyhow::{Error, Result, anyhow, ensure};
use serde::Deserialize;
use toml::{Spanned, Table, Value};

use super::importer::{Importer, InErrors, InHelp, Reader};
use super::limits::{self, TIME_RANGE};
use super::names::{extension, file_name, stem};
use super::package::Package;
use super::program::{ProgramKind, needed};
use super::source::Source;
use super::unused_files;
use crate::build::is_header;
use crate::model::units::{Memory, Time};
use crate::model::{Case, Code, Content, Helper, Protocol, Solution, Verdict};

const FORMAT: &str = "Library Checker";
const DESCRIPTION_FILE: &str = "info.toml";

/// The folder of the case directory for the programs. They keep their relative paths in it, since
/// they include `../params.h`.
const PROGRAMS: &str = "programs";

/// The memory limit of every problem.
const MEMORY_LIMIT: Memory = Memory(1 << 30);

/// The C++ standard with which `generate.py` builds the programs.
const CPP_STANDARD: &str = "17";

/// The file in `sol/` of the main solution, which `info.toml` need not list.
const MAIN_SOLUTION: &str = "correct.cpp";

/// The advice for a problem whose cases are missing.
const GENERATE: &str = "run `./generate.py -p NAME` in the problem's repository first";

/// The keys that `info.toml` may have, whether or not casebook uses them. `forum` is the address of
/// a discussion, and `generate.py` has already written `params` into `params.h`.
const KNOWN_KEYS: &str = "title timelimit forum params checker verifier tests solutions";

/// The keys that a table of `[[tests]]` may have.
const KNOWN_KEYS_OF_TESTS: &str = "name number";

/// The keys that a table of `[[solutions]]` may have. A real problem has `number` there, which
/// `generate.py` ignores too.
const KNOWN_KEYS_OF_SOLUTION: &str = "name expect allow_wa allow_re allow_tle function number";

inventory::submit! {
    Importer {
        name: FORMAT,
        readers: &[Reader::DescribedFolder { file: DESCRIPTION_FILE, read }],
        wins_over: &[],
        in_errors: InErrors::FolderWith("info.toml (Library Checker)"),
        in_help: InHelp::PackagesOf(FORMAT),
    }
}

/// The contents of `info.toml`.
#[derive(Deserialize)]
struct Info {
    title: Option<String>,
    /// The time limit in seconds.
    timelimit: Option<Spanned<f64>>,
    checker: Option<String>,
    verifier: Option<String>,
    #[serde(default)]
    tests: Vec<Tests>,
    #[serde(default)]
    solutions: Vec<Listed>,
}

/// The cases that one generator makes. Serde's errors show the name of this type to the user.
#[derive(Deserialize)]
struct Tests {
    /// The file of the generator, after which the cases are named.
    name: String,
    /// How many cases the generator makes.
    number: usize,
}

/// A solution that `info.toml` lists. Serde's errors show the name of this type to the user.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    /// The name of its file in `sol/`.
    name: String,
    expect: Option<Failure>,
    allow_wa: bool,
    allow_re: bool,
    allow_tle: bool,
    /// Whether the solution is only a function, which `grader/grader.cpp` calls.
    function: bool,
}

/// A way in which `info.toml` can say that a solution fails.
#[allow(clippy::upper_case_acronyms, reason = "they are spelt so in the file")]
#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Failure {
    WA,
    RE,
    TLE,
}

impl Failure {
    /// Returns the verdicts of casebook that count as this failure.
    fn verdicts(self) -> &'static [Verdict] {
        match self {
            Self::WA => &[Verdict::WA],
            // `generate.py` has no memory limit, so running out of memory is a crash there.
            Self::RE => &[Verdict::RE, Verdict::MLE],
            Self::TLE => &[Verdict::TLE],
        }
    }
}

impl Listed {
    /// Returns the verdicts of the failures that the solution may have, other than the failure that
    /// it must have.
    fn allowed_verdicts(&self) -> Vec<Verdict> {
        let mut verdicts = Vec::new();
        for (is_allowed, failure) in [
            (self.allow_wa, Failure::WA),
            (self.allow_re, Failure::RE),
            (self.allow_tle, Failure::TLE),
        ] {
            if is_allowed && self.expect != Some(failure) {
                verdicts.extend_from_slice(failure.verdicts());
            }
        }
        verdicts
    }

    /// Returns the solution that is built from `code`, with the verdicts that are expected of it.
    fn to_solution(&self, code: Code) -> Solution {
        let solution = Solution::new(&self.name, code);
        if let Some(failure) = self.expect {
            return solution.expecting(failure.verdicts().to_vec(), self.allowed_verdicts());
        }
        let mut expected = vec![Verdict::AC];
        expected.extend(self.allowed_verdicts());
        solution.expecting(expected, Vec::new())
    }
}

/// Reads the Library Checker problem in `source`.
fn read(source: &Source) -> Result<Package> {
    let (info, time_limit) = read_info(source)?;
    let mut package = Package::new(FORMAT);
    note_unknown_keys(source, &mut package)?;
    package.problem.title = info.title.clone();
    package.limit_time(time_limit, Package::USUAL_TIME_LIMIT);
    package.problem.settings.memory_limit = Some(MEMORY_LIMIT);
    read_cases(source, &info, &mut package)?;

    let include_dirs = copy_headers(source, &mut package)?;
    let mut programs = ProgramReader {
        source,
        package: &mut package,
        include_dirs,
    };
    programs.read_checker(info.checker.as_deref().unwrap_or("checker.cpp"))?;
    programs.read_validator(info.verifier.as_deref().unwrap_or("verifier.cpp"))?;
    programs.read_solutions(&info.solutions)?;
    Ok(package)
}

/// Parses `info.toml`. Returns its contents, and its time limit if it states one.
fn read_info(source: &Source) -> Result<(Info, Option<Time>)> {
    let text = source.text(DESCRIPTION_FILE)?;
    let info: Info = toml::from_str(&text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        error_in_info(source, &text, offset, error.message())
    })?;

    let Some(seconds) = &info.timelimit else {
        return Ok((info, None));
    };
    let Some(time_limit) = limits::time(*seconds.get_ref()) else {
        let message = format!("expected {TIME_RANGE}");
        return Err(error_in_info(source, &text, seconds.span().start, &message));
    };
    Ok((info, Some(time_limit)))
}

/// Adds a note to `package` for each unknown key of `info.toml`, at the top of the file or in a
/// table of `[[tests]]` or `[[solutions]]`.
fn note_unknown_keys(source: &Source, package: &mut Package) -> Result<()> {
    let info: Table = source.text(DESCRIPTION_FILE)?.parse()?;
    let file = source.display_path(DESCRIPTION_FILE);
    package.note_unknown_keys(&file, info.keys().map(String::as_str), KNOWN_KEYS);

    for (list_name, known_keys) in [
        ("tests", KNOWN_KEYS_OF_TESTS),
        ("solutions", KNOWN_KEYS_OF_SOLUTION),
    ] {
        let Some(Value::Array(list)) = info.get(list_name) else {
            continue;
        };
        for table in list.iter().filter_map(Value::as_table) {
            // Some real problems have `wrong = false`, which only states the default.
            let keys = table
                .iter()
                .filter(|(key, value)| *key != "wrong" || value.as_bool() != Some(false))
                .map(|(key, _value)| key.as_str());
            package.note_unknown_keys(&file, keys, known_keys);
        }
    }
    Ok(())
}

/// Returns an error that names the line of the byte at `offset` in `text`, which is `info.toml`.
fn error_in_info(source: &Source, text: &str, offset: usize, message: &str) -> Error {
    let earlier_bytes = text.bytes().take(offset);
    let line = 1 + earlier_bytes.filter(|&byte| byte == b'\n').count();
    anyhow!(
        "{}:{line}: {message}",
        source.display_path(DESCRIPTION_FILE)
    )
}

/// Adds a case to `package` for each `in/NAME.in`. Fails if a case that `info` lists is missing.
fn read_cases(source: &Source, info: &Info, package: &mut Package) -> Result<()> {
    for tests in &info.tests {
        for index in 0..tests.number {
            generated_file(source, &format!("in/{}_{index:02}.in", stem(&tests.name)))?;
        }
    }

    let mut unused = BTreeSet::new();
    unused.extend(source.walk("in")?);
    unused.extend(source.walk("out")?);
    for input_path in source.walk("in")? {
        let Some(name) = input_path["in/".len()..].strip_suffix(".in") else {
            continue;
        };
        let answer_path = format!("out/{name}.out");
        unused.remove(&input_path);
        unused.remove(&answer_path);

        let input = source.file(&input_path)?;
        let answer = generated_file(source, &answer_path)?;
        let case = Case::new(name.into(), input, Some(answer));
        package.problem.cases.push(case);
    }

    let (answers_without_input, other_files): (Vec<String>, Vec<String>) = unused
        .into_iter()
        .partition(|path| path.starts_with("out/") && extension(path) == "out");
    unused_files::refuse_answers(source, &answers_without_input)?;
    unused_files::add_note(package, other_files);
    ensure!(
        !package.problem.cases.is_empty(),
        "{} has no cases; {GENERATE}",
        source.display_path("in")
    );
    Ok(())
}

/// Returns the file at `path`. If it is missing, the error says how to generate it.
fn generated_file(source: &Source, path: &str) -> Result<Content> {
    ensure!(
        source.has_file(path),
        "{} is missing; {GENERATE}",
        source.display_path(path)
    );
    source.file(path)
}

/// Copies every header that a program may include. Returns the folders of the case directory in
/// which the compiler has to look for them.
fn copy_headers(source: &Source, package: &mut Package) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for entry in source.list("")? {
        if matches!(entry.name.as_str(), "gen" | "in" | "out") {
            continue;
        }
        if entry.is_folder {
            paths.extend(source.walk(&entry.path)?);
        } else {
            paths.push(entry.path);
        }
    }
    for path in paths.iter().filter(|path| is_header(path)) {
        package.copy(source, path, &format!("{PROGRAMS}/{path}"))?;
    }

    let common_dir = format!("{PROGRAMS}/common");
    // A `common/` inside the problem was copied above, and replaces that of the repository.
    if !source.has_folder("common")
        && let Some(common) = find_common_folder(source)
    {
        for path in common.walk("")?.iter().filter(|path| is_header(path)) {
            package.copy(&common, path, &format!("{common_dir}/{path}"))?;
        }
    }

    let mut include_dirs = Vec::new();
    let prefix = format!("{common_dir}/");
    if package.files.keys().any(|path| path.starts_with(&prefix)) {
        include_dirs.push(common_dir);
    }
    include_dirs.push(PROGRAMS.into());
    Ok(include_dirs)
}

/// Returns the repository's folder of shared headers, `common/`, if `problem` is a `CATEGORY/NAME`
/// folder of the repository. Returns `None` unless that folder has `testlib.h`.
fn find_common_folder(problem: &Source) -> Option<Source> {
    // The folders around an unpacked zip are not the problem's repository.
    if !problem.is_named_by_user() {
        return None;
    }
    let repository = problem.root().parent()?.parent()?;
    let path = repository.join("common");
    let common = Source::open(&path, &path).ok()?;
    if common.has_file("testlib.h") {
        Some(common)
    } else {
        None
    }
}

/// Copies programs from `source` into `package`, which has the headers already.
struct ProgramReader<'a> {
    source: &'a Source,
    package: &'a mut Package,
    include_dirs: Vec<String>,
}

impl ProgramReader<'_> {
    /// Makes the program at `path` the checker, or else records that the problem cannot be judged.
    fn read_checker(&mut self, path: &str) -> Result<()> {
        match self.copy_testlib_program(path)? {
            Some(checker) => self.package.problem.programs.checker = Some(checker),
            None => self.package.cannot_build("checker", path),
        }
        Ok(())
    }

    /// Makes the program at `path` a validator, if that file exists.
    fn read_validator(&mut self, path: &str) -> Result<()> {
        if !self.source.has_file(path) {
            return Ok(());
        }
        match self.copy_testlib_program(path)? {
            Some(validator) => self.package.problem.programs.validators.push(validator),
            None => self.package.note_foreign("validators", &[path.into()]),
        }
        Ok(())
    }

    /// Copies the checker or validator at `path`. Returns `None` if casebook cannot build it. Fails
    /// if the program includes `testlib.h` and that header was not found.
    fn copy_testlib_program(&mut self, path: &str) -> Result<Option<Helper>> {
        let Some(kind) = ProgramKind::detect(self.source, path)? else {
            return Ok(None);
        };
        let mut copied_paths = self.package.files.keys();
        let has_testlib = copied_paths.any(|copied| file_name(copied) == "testlib.h");
        ensure!(
            has_testlib || !self.source.text(path)?.contains("testlib.h"),
            "{} needs testlib.h; copy the repository's common/ folder into the problem's folder",
            self.source.display_path(path)
        );

        let new_path = self.copy_file(path)?;
        let helper = Helper::new(self.code_at(&new_path, kind), Some(Protocol::Testlib));
        Ok(Some(needed(helper)))
    }

    /// Copies the main solution, if it exists, and then the other solutions of `info.toml`. Fails
    /// if a listed solution is missing.
    fn read_solutions(&mut self, listed_solutions: &[Listed]) -> Result<()> {
        let main = Listed {
            name: MAIN_SOLUTION.into(),
            ..Listed::default()
        };
        let mut solutions = Vec::new();
        let is_main_listed = listed_solutions
            .iter()
            .any(|listed| listed.name == MAIN_SOLUTION);
        if is_main_listed || self.source.has_file(&format!("sol/{MAIN_SOLUTION}")) {
            solutions.push(&main);
        }
        for listed in listed_solutions {
            if listed.name != MAIN_SOLUTION {
                solutions.push(listed);
            }
        }

        let mut unbuildable = Vec::new();
        for listed in solutions {
            let path = format!("sol/{}", listed.name);
            let Some(kind) = ProgramKind::detect(self.source, &path)? else {
                unbuildable.push(path);
                continue;
            };
            let new_path = if listed.function {
                self.copy_with_grader(&path)?
            } else {
                self.copy_file(&path)?
            };
            let solution = listed.to_solution(self.code_at(&new_path, kind));
            self.package.problem.programs.solutions.push(solution);
        }
        self.package.note_foreign("solutions", &unbuildable);
        Ok(())
    }

    /// Copies the program at `path`, and returns its path in the case directory.
    fn copy_file(&mut self, path: &str) -> Result<String> {
        let new_path = format!("{PROGRAMS}/{path}");
        self.package.copy(self.source, path, &new_path)?;
        Ok(new_path)
    }

    /// Copies the solution at `path` and the grader into one new folder, and returns that folder.
    fn copy_with_grader(&mut self, path: &str) -> Result<String> {
        let folder = format!("{PROGRAMS}/{}_with_grader", stem(path));
        self.package.copy(self.source, "grader", &folder)?;
        let new_path = format!("{folder}/{}", file_name(path));
        self.package.copy(self.source, path, &new_path)?;
        Ok(folder)
    }

    /// Returns how to build the program at `path` in the case directory, as `generate.py` would.
    fn code_at(&self, path: &str, kind: ProgramKind) -> Code {
        let mut program = kind.source(path, Some(CPP_STANDARD));
        program.include = self.include_dirs.iter().map(Into::into).collect();
        Code::Source(program)
    }
}
