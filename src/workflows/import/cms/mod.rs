//! Reads a task in the Italian format of CMS and task-maker, once its cases have been generated.

mod scheme;

use anyhow::{Result, ensure};

use self::scheme::Scheme;
use super::limits::{self, TIME_RANGE, amount};
use super::names::{extension, file_name, stem};
use super::package::Package;
use super::program::{ProgramKind, needed};
use super::source::{Entry, Source};
use super::strays;
use super::yaml::{self, Node};
use crate::build::{built_in_languages, is_header};
use crate::model::{Case, Code, Compare, FileName, Grader, Helper, Protocol, Solution};

/// Those of `task.yaml`, whether or not casebook uses them.
const KEYS: &str = "name nome_breve title nome time_limit timeout memory_limit memlimit infile outfile \
    output_only score_type score_type_parameters total_value n_input public_testcases risultati \
    primary_language score_mode score_precision feedback_level token_mode token_max_number \
    token_min_interval token_gen_initial token_gen_number token_gen_interval token_gen_max \
    max_submission_number max_user_test_number min_submission_interval min_user_test_interval \
    num_processes user_io difficulty syllabuslevel";

/// Reads the task.
pub fn read(source: &Source) -> Result<Package> {
    let task = yaml::parse(&source.text("task.yaml")?, &source.show("task.yaml"))?;
    let key = |english, italian| task.get(english).or(task.get(italian));
    let mut package = Package::new("CMS");
    task.note_unknown_keys(KEYS, &mut package);
    package.problem.title = key("title", "nome").as_text().map(Into::into);
    let time = key("time_limit", "timeout").read(TIME_RANGE, |it| limits::time(amount(it)?))?;
    package.limit_time(time, Package::USUAL_TIME_LIMIT);
    let memory = key("memory_limit", "memlimit")
        .read(limits::SIZE_RANGE, |it| limits::memory(amount(it)?))?;
    (
        package.problem.settings.memory_limit,
        package.problem.settings.raw_files,
    ) = (memory, Some(true));
    let files = [("infile", "input.txt"), ("outfile", "output.txt")].map(|(key, usual)| {
        let has_key = task
            .entries()
            .is_ok_and(|all| all.iter().any(|it| *it.0 == *key));
        if has_key {
            task.get(key)
                .as_text()
                .filter(|it| !it.is_empty())
                .map(String::from)
        } else {
            package.note(format!(
                "task.yaml has no `{key}`, so solutions use {usual}, as in CMS"
            ));
            Some(usual.into())
        }
    });
    package.use_files(files[0].as_deref(), files[1].as_deref());
    if task
        .get("output_only")
        .as_text()
        .is_some_and(|it| it.eq_ignore_ascii_case("true"))
    {
        package.cannot_judge("output-only tasks, which run no solution, are not supported");
    }
    checker(source, &mut package)?;
    cases(source, &task, &mut package)?;
    solutions(source, key("name", "nome_breve").as_text(), &mut package)?;
    Ok(package)
}

fn cases(source: &Source, task: &Node, package: &mut Package) -> Result<()> {
    let paths = |number| {
        [
            format!("input/input{number}.txt"),
            format!("output/output{number}.txt"),
        ]
    };
    let count = (0..)
        .take_while(|&number| source.has_file(&paths(number)[0]))
        .count();
    let has_checker = package.problem.programs.checker.is_some();
    let scheme = Scheme::read(source, task, has_checker)?;
    ensure!(
        count >= scheme.cases.unwrap_or(0).max(1),
        "{} is missing; generate the cases first, with task-maker or cmsMake",
        source.show(&paths(count)[0])
    );
    if let Some(listed) = scheme.cases.filter(|&listed| listed < count) {
        package.note(format!(
            "{} does not list {} or any later input",
            scheme.file,
            paths(listed)[0]
        ));
    }
    for number in 0..count {
        let [input, answer] = paths(number);
        let case = Case::new(
            scheme.case_name(number),
            source.file(&input)?,
            source.optional_file(&answer)?,
        );
        package.problem.cases.push(case);
    }
    let taken: Vec<String> = (0..count).flat_map(paths).collect();
    let files = [source.walk("input")?, source.walk("output")?].concat();
    strays::note(
        package,
        files.into_iter().filter(|file| !taken.contains(file)),
    );
    scheme.give_points(package);
    Ok(())
}

fn checker(source: &Source, package: &mut Package) -> Result<()> {
    let files = [source.walk("check")?, source.walk("cor")?].concat();
    let named =
        |names: &[&str]| Vec::from_iter(files.iter().filter(|it| names.contains(&stem(it))));
    if !named(&["manager"]).is_empty() {
        package.cannot_judge("a `manager` talks to the solutions, through pipes of its own");
    }
    let candidates = named(&["checker", "correttore"]);
    for &path in &candidates {
        if let Some(language) = ProgramKind::of(source, path)? {
            for file in files.iter().filter(|it| is_header(it)).chain([path]) {
                package.copy(source, file, file)?;
            }
            let code = Code::Source(language.source(path, None));
            package.problem.programs.checker = Some(needed(Helper::new(code, Some(Protocol::Cms))));
            return Ok(());
        }
    }
    match candidates.first() {
        Some(path) => package.cannot_build("checker", path),
        None => package
            .problem
            .settings
            .set_comparison(Compare::Rows.into()),
    }
    Ok(())
}

/// The official solution and the graders. Nothing says what the other solutions should get.
fn solutions(source: &Source, task: Option<&str>, package: &mut Package) -> Result<()> {
    let files = Vec::from_iter(source.list("sol")?.into_iter().filter(|it| !it.is_folder));
    let headers = Vec::from_iter(files.iter().map(|it| &it.path).filter(|it| is_header(it)));
    let (mut foreign, mut unpromised) = (Vec::new(), Vec::new());
    for Entry { path, .. } in files.iter().filter(|it| !is_header(&it.path)) {
        match (ProgramKind::of(source, path)?, stem(path)) {
            (None, _) => foreign.push(path.clone()),
            (Some(kind), "grader" | "stub") => {
                let language = kind.language();
                let is_c = language.is_some_and(|language| language.includes_headers);
                let own = Vec::from_iter(headers.iter().copied().filter(|_| is_c).chain([path]));
                own.iter()
                    .try_for_each(|file| package.copy(source, file, file))?;
                let name = task.filter(|_| !is_c).and_then(|task| {
                    FileName::try_from(format!("{task}.{}", extension(path))).ok()
                });
                let (language, paths) = (
                    language.map(|language| language.name.into()),
                    own.into_iter().map(Into::into).collect(),
                );
                package.problem.graders.push(Grader {
                    language,
                    paths,
                    solution_name: name,
                    ..Grader::default()
                });
            }
            (Some(language), "solution" | "soluzione") => {
                headers
                    .iter()
                    .copied()
                    .chain([path])
                    .try_for_each(|file| package.copy(source, file, file))?;
                let solution =
                    Solution::new(file_name(path), Code::Source(language.source(path, None)));
                package.problem.programs.solutions.push(solution);
            }
            _ => unpromised.push(path.clone()),
        }
    }
    // CMS defines `EVAL` for every solution in C or C++, and many open their files only then.
    for language in built_in_languages() {
        if language.includes_headers {
            package.problem.graders.push(Grader {
                language: Some(language.name.into()),
                flags: vec!["-DEVAL".into()],
                ..Grader::default()
            });
        }
    }
    package.note_foreign("files of sol/", &foreign);
    package.note_all(
        "solutions left out, as only the official one is promised a verdict",
        &unpromised,
    );
    Ok(())
}
